//! The nets that logic drives into many pins. A register's net can be shortened by copying the
//! register, and is not counted.

use serde::Serialize;

use super::graph::{Driver, Graph};

#[derive(Debug, PartialEq, Serialize)]
pub struct FanOut {
    pub net: String,
    pub loads: u32,
}

/// Those with the most loads, the most first.
pub fn widest(graph: &Graph, count: usize) -> Vec<FanOut> {
    let mut loads = vec![0; graph.loads.len()];
    for (net, own) in graph.loads.iter().enumerate() {
        loads[graph.source(net)] += own;
    }
    let is_logic =
        |&net: &usize| matches!(graph.drivers[net], Driver::Logic(..) | Driver::Carry(..));
    let mut nets: Vec<_> = (0..loads.len()).filter(is_logic).collect();
    nets.sort_by_key(|&net| std::cmp::Reverse(loads[net]));
    let named = |&net: &usize| FanOut {
        net: graph.name(net),
        loads: loads[net],
    };
    nets.iter().take(count).map(named).collect()
}
