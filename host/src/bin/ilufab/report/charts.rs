//! The report's pictures, as SVG. They hold no text of the user's.

use std::error::Error;
use std::ops::Range;

use ilufab::Options;
use ilufab::backend::{Cycles, LaneUse};
use ilufab::hardware::Timeline;
use ilufab::matrix::Pattern;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

const WIDTH: u32 = 500;
const HEIGHT: u32 = 300;
const INKS: [RGBColor; 3] = [
    RGBColor(31, 102, 173),
    RGBColor(214, 116, 28),
    RGBColor(46, 139, 102),
];
const GREY: RGBColor = RGBColor(140, 148, 158);

type Label<'a> = &'a dyn Fn(&f64) -> String;
type Drawn = Result<(), Box<dyn Error>>;
type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

/// Draws on axes over `x` and `y`, each with its name.
fn chart(
    height: u32,
    (x, x_name): (Range<f64>, &str),
    (y, y_name, y_label): (Range<f64>, &str, Label),
    draw: impl FnOnce(&mut Chart) -> Drawn,
) -> String {
    let mut svg = String::new();
    let drawn = (|| -> Drawn {
        let area = SVGBackend::with_string(&mut svg, (WIDTH, height)).into_drawing_area();
        area.fill(&WHITE)?;
        let mut chart = ChartBuilder::on(&area)
            .margin(12)
            .margin_right(24)
            .x_label_area_size(40)
            .y_label_area_size(64)
            .build_cartesian_2d(x, y)?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(GREY.mix(0.2))
            .label_style(("sans-serif", 14))
            .x_labels(6)
            .x_label_formatter(&|x| format!("{}", (x * 1e3).round() / 1e3))
            .y_label_formatter(y_label)
            .x_desc(x_name)
            .y_desc(y_name)
            .draw()?;
        draw(&mut chart)?;
        Ok(area.present()?)
    })();
    drawn.expect("drawing into a string cannot fail");
    svg
}

fn whole(value: &f64) -> String {
    format!("{value:.0}")
}

pub fn residual(history: &[f64], options: &Options) -> String {
    let (tol, per_iteration) = (options.tol, options.method.steps_per_iteration() as f64);
    // An exact zero has no logarithm.
    let digits = |reduction: f64| reduction.log10().clamp(-20.0, 300.0);
    let points: Vec<_> = (0..)
        .zip([1.0].iter().chain(history))
        .map(|(steps, &reduction)| (f64::from(steps) / per_iteration, digits(reduction)))
        .collect();
    let heights = || points.iter().map(|point| point.1).chain([digits(tol)]);
    let (low, high) = (
        heights().fold(-1.0, f64::min),
        heights().fold(0.0, f64::max),
    );
    let end = (history.len() as f64 / per_iteration).max(1.0);
    let label = |digits: &f64| match digits.fract() == 0.0 {
        true => format!("1e{digits}"),
        false => String::new(),
    };
    let y = (low - 0.3..high + 0.3, "residual", &label as _);
    chart(HEIGHT, (0.0..end, "iteration"), y, |chart| {
        chart.draw_series([PathElement::new([0.0, end].map(|x| (x, digits(tol))), GREY)])?;
        chart.draw_series([PathElement::new(points.clone(), INKS[0].stroke_width(2))])?;
        Ok(())
    })
}

pub fn color_sizes(sizes: &[u32]) -> String {
    let tallest = sizes.iter().copied().max().unwrap_or(1);
    let y = (0.0..f64::from(tallest), "block rows", &whole as _);
    chart(HEIGHT, (0.0..sizes.len() as f64, "colour"), y, |chart| {
        // Colours that share a pixel show as their largest.
        let step = sizes.len().div_ceil(WIDTH as usize);
        let outline = sizes.chunks(step).enumerate().flat_map(|(index, sizes)| {
            let rows = f64::from(sizes.iter().copied().max().unwrap_or(0));
            [0, sizes.len()].map(|offset| ((index * step + offset) as f64, rows))
        });
        let outline: Vec<_> = outline
            .chain([(sizes.len() as f64, 0.0), (0.0, 0.0)])
            .collect();
        chart.draw_series([Polygon::new(outline, INKS[0])])?;
        Ok(())
    })
}

/// The pattern, with row and column `i` moved to `place(i)`.
pub fn pattern(pattern: &Pattern, place: impl Fn(u32) -> u32) -> String {
    const MOST_SQUARES: usize = 100;
    let (rows, side) = (pattern.rows(), pattern.rows().min(MOST_SQUARES));
    let mut counts = vec![0_u32; side * side];
    let square = |index| place(index) as usize * side / rows;
    for (row, column) in pattern.entries() {
        counts[square(row) * side + square(column)] += 1;
    }
    let fullest = f64::from(counts.iter().copied().max().unwrap_or(0)).ln_1p();
    let (end, edge) = (rows as f64, |square: usize| {
        (square * rows) as f64 / side as f64
    });
    let downward = |y: &f64| whole(&y.abs());
    let y = (-end..0.0, "block row", &downward as _);
    chart(WIDTH - 40, (0.0..end, "block column"), y, |chart| {
        let filled = counts.iter().enumerate().filter(|(_, count)| **count > 0);
        chart.draw_series(filled.map(|(at, &count)| {
            let corners = [0, 1].map(|far| (edge(at % side + far), -edge(at / side + far)));
            let shade = 0.2 + 0.8 * f64::from(count).ln_1p() / fullest;
            Rectangle::new(corners, INKS[0].mix(shade).filled())
        }))?;
        Ok(())
    })
}

pub fn lane_use(sweeps: &[LaneUse]) -> String {
    let end: u64 = sweeps.iter().map(|sweep| sweep.slots).sum();
    let y = (0.0..100.0, "busy lanes, %", &whole as _);
    chart(HEIGHT, (0.0..end as f64, "slot"), y, |chart| {
        let mut start = 0.0;
        for (sweep, ink) in sweeps.iter().zip(INKS) {
            let (slots, step) = (
                sweep.slots as f64,
                sweep.slots as f64 / sweep.busy.len() as f64,
            );
            let outline = sweep.busy.iter().enumerate().flat_map(|(part, busy)| {
                [part, part + 1].map(|edge| (start + edge as f64 * step, 100.0 * busy))
            });
            let outline: Vec<_> = outline
                .chain([(start + slots, 0.0), (start, 0.0)])
                .collect();
            chart.draw_series([Polygon::new(outline, ink)])?;
            let style = ("sans-serif", 16).into_font().color(&WHITE);
            chart.draw_series([Text::new(
                sweep.sweep,
                (start + end as f64 / 50.0, 10.0),
                style,
            )])?;
            start += slots;
        }
        Ok(())
    })
}

pub fn breakdown(cycles: &Cycles) -> String {
    let mut parts: Vec<_> = cycles.breakdown.iter().collect();
    parts.sort_by_key(|&(_, cycles)| cycles);
    let share = |part: u64| 100.0 * part as f64 / cycles.total.max(1) as f64;
    let parts = parts
        .into_iter()
        .map(|(&name, &part)| (name, 0.0..share(part)));
    bars(&parts.collect::<Vec<_>>(), (0.0..100.0, "% of all cycles"))
}

pub fn timeline(step: &Timeline) -> String {
    let parts = crate::step::parts(step).into_iter().rev();
    let parts = parts.map(|(name, start, seconds)| (name, 1e3 * start..1e3 * (start + seconds)));
    bars(
        &parts.collect::<Vec<_>>(),
        (0.0..1e3 * step.total, "projected ms"),
    )
}

/// Named bars, from the bottom up.
fn bars(bars: &[(&str, Range<f64>)], x: (Range<f64>, &str)) -> String {
    let name = |y: &f64| match bars.get(*y as usize) {
        Some((name, _)) if y.fract() == 0.0 => name.to_string(),
        _ => String::new(),
    };
    let y = (-0.5..bars.len() as f64 - 0.5, "", &name as _);
    chart(HEIGHT, x, y, |chart| {
        chart.draw_series((0..).zip(bars).map(|(row, (_, x))| {
            let y = f64::from(row);
            Rectangle::new([(x.start, y - 0.35), (x.end, y + 0.35)], INKS[0].filled())
        }))?;
        Ok(())
    })
}
