//! The exchange of rows, or of blocks, with the neighbouring ranks.

use bytemuck::{cast_slice, cast_slice_mut};

use super::ranks::Ranks;

/// What goes to one rank, or comes from it.
struct Message {
    rank: usize,
    places: Vec<u32>,
    values: Vec<f64>,
}

/// Items of so many values, which this rank sends from some places and receives into others.
pub struct Halo {
    width: usize,
    sent: Vec<Message>,
    received: Vec<Message>,
}

impl Halo {
    /// The places are listed for every rank. Those with none are not talked to.
    pub fn new(width: usize, sent: Vec<Vec<u32>>, received: Vec<Vec<u32>>) -> Self {
        let [sent, received] = [sent, received].map(|lists| {
            let neighbours = lists.into_iter().enumerate().filter(|it| !it.1.is_empty());
            Vec::from_iter(neighbours.map(|(rank, places)| Message {
                values: vec![0.0; places.len() * width],
                rank,
                places,
            }))
        });
        Self {
            width,
            sent,
            received,
        }
    }

    pub fn sent_places(&self) -> impl Iterator<Item = u32> {
        self.sent.iter().flat_map(|it| &it.places).copied()
    }

    /// Gives the copies in `vector` their owners' values.
    pub fn refresh(&mut self, ranks: &dyn Ranks, vector: &mut [f64]) {
        self.exchange(ranks, vector);
        self.unpack(vector);
    }

    /// Sends from `from`, and keeps what arrives for [`Self::unpack`].
    pub fn exchange(&mut self, ranks: &dyn Ranks, from: &[f64]) {
        for message in &mut self.sent {
            pick(self.width, &message.places, from, &mut message.values);
        }
        let sent = self.sent.iter().map(|it| (it.rank, cast_slice(&it.values)));
        let due = (self.received.iter_mut()).map(|it| (it.rank, cast_slice_mut(&mut it.values)));
        ranks.exchange(&Vec::from_iter(sent), &mut Vec::from_iter(due));
    }

    pub fn unpack(&self, to: &mut [f64]) {
        for message in &self.received {
            put(self.width, &message.places, &message.values, to);
        }
    }
}

/// Copies the items at these places into `packed`.
pub fn pick(width: usize, places: &[u32], from: &[f64], packed: &mut [f64]) {
    for (item, &place) in packed.chunks_exact_mut(width).zip(places) {
        (item.iter_mut().zip(&from[place as usize * width..])).for_each(|(to, from)| *to = *from);
    }
}

/// Copies `packed` to these places.
pub fn put(width: usize, places: &[u32], packed: &[f64], to: &mut [f64]) {
    for (item, &place) in packed.chunks_exact(width).zip(places) {
        (to[place as usize * width..].iter_mut().zip(item)).for_each(|(to, from)| *to = *from);
    }
}

/// Sets the items at these places to zero.
pub fn clear(width: usize, places: &[u32], vector: &mut [f64]) {
    for &place in places {
        vector[place as usize * width..][..width].fill(0.0);
    }
}
