//! Turns times into a table, with the rate at which each step gets through its data.

use ilufab::backend::Work;
use ilufab::matrix::BlockCsr;
use ilufab::{Options, Precision, Precond};
use serde_json::{Map, Value, json};

use super::measure::Figures;
use crate::outcome::{Outcome, duration};

/// Vector lengths that the updates and dot products of a plain, fused iteration read or write.
const ITERATION_VECTORS: usize = 16;

pub fn write(outcome: &mut Outcome, figures: &Figures, matrix: &BlockCsr, options: &Options) {
    // Every back end is charged the bytes of the plain method, so that their rates compare.
    let pattern = matrix.pattern();
    let vector = matrix.scalar_rows() * size_of::<f64>();
    let stored = |blocks: usize, value: usize| {
        blocks * (matrix.block_size().pow(2) * value + size_of::<u32>())
    };
    let values = stored(pattern.blocks(), size_of::<f64>());
    let factors = match options.precond {
        Precond::Ilu0 | Precond::Dilu if options.factors == Precision::F32 => {
            Some(stored(pattern.blocks(), size_of::<f32>()))
        }
        Precond::Ilu0 | Precond::Dilu => Some(values),
        Precond::None => Some(0),
        // Any other gets times, but no rates.
        _ => None,
    };
    let lower = pattern.entries().filter(|(row, column)| column <= row);
    let triangular = stored(lower.count(), size_of::<f64>()) + 2 * vector;
    let (factor, apply) = (
        factors.map(|it| it + values),
        factors.map(|it| it + 2 * vector),
    );
    let product = values + 2 * vector;
    // What GMRES moves grows with its basis.
    let iteration = (apply.filter(|_| options.method == ilufab::Method::Bicgstab))
        .map(|apply| 2 * (apply + product) + ITERATION_VECTORS * vector);
    let steps = [
        ("analyse", Some(figures.analyse), None),
        ("factor", Some(figures.factor), factor),
        ("apply", Some(figures.apply), apply),
        ("product", Some(figures.product), Some(product)),
        ("triangular", figures.triangular, Some(triangular)),
        ("iteration", figures.iteration, iteration),
        ("solve", Some(figures.solve), None),
        ("solution", Some(figures.factor + figures.solve), None),
    ];

    let fields = table(outcome, "host copy", figures.copy_bandwidth, &steps);
    outcome.fields(fields);

    if let Some([pageable, pinned]) = figures.from_host {
        let text = format!(
            "{}, or {} with pinned values",
            duration(pageable),
            duration(pinned)
        );
        outcome.text("\n");
        outcome.line("whole step", text);
        outcome.field(
            "from_host",
            json!({ "pageable": pageable, "pinned": pinned }),
        );
    }
    if let Some(seconds) = figures.from_buffers {
        outcome.line("on buffers", duration(seconds));
        outcome.field("from_buffers", seconds);
    }
    if let Some(bytes) = figures.device_bytes {
        let text = format!("{:.1} MiB on the device", bytes as f64 / f64::from(1 << 20));
        outcome.line("memory", text);
        outcome.field("device_bytes", bytes);
    }

    let on_device = |work| {
        figures
            .on_device
            .iter()
            .find(|it| it.0 == work)
            .map(|it| it.1)
    };
    if let Some(copy) = on_device(Work::Copy) {
        let steps = [
            ("factor", on_device(Work::Factor), factor),
            ("apply", on_device(Work::Apply), apply),
            ("product", on_device(Work::Product), Some(product)),
            ("iteration", on_device(Work::Iteration), iteration),
        ];
        outcome.text("\nWith the data already on the device:\n");
        let bandwidth = 2.0 * size_of_val(matrix.values()) as f64 / copy;
        let fields = table(outcome, "device copy", bandwidth, &steps);
        outcome.field("on_device", fields);
    }
}

/// Prints each step's name, seconds and bytes against a copy's bandwidth, and returns them as JSON.
fn table(
    outcome: &mut Outcome,
    label: &str,
    bandwidth: f64,
    steps: &[(&str, Option<f64>, Option<usize>)],
) -> Value {
    let copy = bandwidth / 1e9;
    let (mut seconds, mut rates) = (Map::new(), Map::new());
    outcome.line(label, format!("{copy:.1} GB/s"));
    outcome.text("\n");
    outcome.line(
        "step",
        format!("{:>9} {:>8} {:>8}", "best time", "GB/s", "of copy"),
    );
    for &(step, time, bytes) in steps {
        let mut text = format!("{:>9}", time.map_or("-".into(), duration));
        if let Some((time, bytes)) = time.zip(bytes) {
            let rate = bytes as f64 / time / 1e9;
            text += &format!(" {rate:>8.1} {:>7.0}%", 100.0 * rate / copy);
            rates.insert(step.into(), json!(rate));
        }
        outcome.line(step, text);
        seconds.insert(step.into(), json!(time));
    }
    rates.insert("copy".into(), json!(copy));
    json!({ "seconds": seconds, "gb_per_second": rates })
}
