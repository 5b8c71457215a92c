//! Draws a report: messages beside time, both against size on logarithmic axes, with a legend below.

use std::collections::BTreeMap;

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::lines::{self, Area, Drawn, Look, Stroke, Track};
use super::report::{Report, Row};

pub(super) const WIDTH: u32 = 1040;
pub(super) const PANEL_HEIGHT: u32 = 440;
const LEGEND_COLUMNS: usize = 4;
pub(super) const LEGEND_LINE: i32 = 22;
const FOOTNOTE: &str = "* knows its neighbours' ids from the start, so the lower bounds do not hold for it";
const INK: RGBColor = RGBColor(33, 37, 41);
pub(super) const GREY: RGBColor = RGBColor(120, 127, 135);

struct Curve {
    /// Empty if the legend leaves it out.
    label: String,
    look: Look,
    /// By rising size: the nodes, the value, and for a measure the top of its whisker.
    points: Vec<(f64, f64, f64)>,
}

impl Curve {
    /// Leaves out zeros, which a logarithmic axis cannot show.
    fn new(label: &str, look: Look, rows: &[Row], of: fn(&Row) -> Option<(f64, f64)>) -> Curve {
        let values = rows.iter().filter_map(|row| Some((row.nodes, of(row).filter(|&(value, _)| value > 0.0)?)));
        let by_size: BTreeMap<u64, (f64, f64)> = values.collect();
        let points = by_size.into_iter().map(|(nodes, (value, top))| (nodes as f64, value, top)).collect();
        Curve { label: label.to_owned(), look, points }
    }
}

impl Report {
    /// A plot of the mean messages and time against size, with the bounds, as an SVG document.
    pub fn svg(&self) -> String {
        let (mut messages, mut times, mut bounds) = (Vec::new(), Vec::new(), Vec::new());
        let one_order = self.rows.iter().all(|row| row.order == self.rows[0].order);
        let series = self.rows.chunk_by(|a, b| (&a.algorithm, &a.order) == (&b.algorithm, &b.order));
        for (index, rows) in series.enumerate() {
            let [measured, dashed] = [Stroke::Measured, Stroke::Dashed].map(|stroke| Look::of_series(index, stroke));
            let Row { algorithm, order, knows_neighbours, .. } = &rows[0];
            let label = if one_order { algorithm.clone() } else { format!("{algorithm}, {order}") };
            let label = if *knows_neighbours { label + " *" } else { label };
            let mean_messages = |row: &Row| Some((row.mean_messages, row.max_messages as f64));
            messages.push(Curve::new(&label, measured, rows, mean_messages));
            times.push(Curve::new("", measured, rows, |row| Some((row.mean_time, row.max_time))));
            times.push(Curve::new("", dashed, rows, |row| Some((row.time_bound? as f64, 0.0))));
            bounds.push(Curve::new("", dashed, rows, |row| Some((row.bound? as f64, 0.0))));
        }
        let all = &self.rows[..];
        bounds.push(Curve::new("", Look::plain(GREY, Stroke::Broad), all, |row| Some((row.lower_bound?, 0.0))));
        bounds.push(Curve::new("", Look::plain(INK, Stroke::Dotted), all, |row| Some((row.lower_bound_shape, 0.0))));
        times.insert(0, Curve::new("", Look::plain(GREY, Stroke::Dotted), all, |row| Some((row.nodes as f64, 0.0))));
        let keys = [
            ("declared upper bound", GREY, Stroke::Dashed),
            ("N·H(N): one-way lower bound", GREY, Stroke::Broad),
            ("E + N log₂ N: lower bound shape", INK, Stroke::Dotted),
        ];
        let is_drawn = |stroke| bounds.iter().any(|curve| curve.look.stroke == stroke && !curve.points.is_empty());
        let measures = messages.iter().map(|curve| (curve.label.clone(), curve.look));
        let keys =
            keys.into_iter().filter(|key| is_drawn(key.2)).map(|key| (key.0.to_owned(), Look::plain(key.1, key.2)));
        let guide = ("time N, for scale".to_owned(), Look::plain(GREY, Stroke::Dotted));
        let legend = [measures.collect(), keys.chain([guide]).collect()];
        let footnote = self.rows.iter().any(|row| row.knows_neighbours).then_some(FOOTNOTE);
        bounds.extend(messages);
        let mut svg = String::new();
        draw(&mut svg, &self.family, [&bounds, &times], &legend, footnote).expect("drawing into a string does no I/O");
        svg
    }
}

type Key = (String, Look);

fn draw(
    svg: &mut String,
    family: &str,
    [messages, times]: [&[Curve]; 2],
    legend: &[Vec<Key>; 2],
    footnote: Option<&str>,
) -> Drawn {
    let measure_lines = legend[0].len().div_ceil(LEGEND_COLUMNS);
    let height = PANEL_HEIGHT + (measure_lines as u32 + 2 + u32::from(footnote.is_some())) * LEGEND_LINE as u32;
    let root = SVGBackend::with_string(svg, (WIDTH, height)).into_drawing_area();
    root.fill(&WHITE)?;
    let (panels, below) = root.split_vertically(PANEL_HEIGHT);
    let (left, right) = panels.split_horizontally(WIDTH * 56 / 100);
    panel(&left, &format!("Messages ({family}): mean and most"), "messages", messages)?;
    panel(&right, "Time: mean and most", "longest link delays", times)?;
    let place = |index: usize, columns: usize, line: usize| {
        let x = 80 + (index % columns) as i32 * (WIDTH as i32 - 100) / columns as i32;
        (x, 12 + (line + index / columns) as i32 * LEGEND_LINE)
    };
    for (index, entry) in legend[0].iter().enumerate() {
        key(&below, place(index, LEGEND_COLUMNS, 0), entry)?;
    }
    for (index, entry) in legend[1].iter().enumerate() {
        key(&below, place(index, LEGEND_COLUMNS, measure_lines), entry)?;
    }
    if let Some(footnote) = footnote {
        below.draw(&Text::new(
            footnote,
            place(0, 1, measure_lines + 1),
            font(15).pos(Pos::new(HPos::Left, VPos::Center)),
        ))?;
    }
    Ok(root.present()?)
}

fn panel(area: &Area<'_>, title: &str, unit: &str, curves: &[Curve]) -> Drawn {
    let points = || curves.iter().flat_map(|curve| &curve.points);
    let sizes = span(points().map(|point| point.0), 1.15);
    let values = span(points().flat_map(|point| [point.1, point.1.max(point.2)]), 1.5);
    let mut ticks: Vec<f64> = points().map(|point| point.0).collect();
    ticks.sort_by(f64::total_cmp);
    ticks.dedup_by(|next, kept| (*next / *kept).ln() < (sizes.end / sizes.start).ln() / 12.0);
    let mut chart = ChartBuilder::on(area)
        .caption(title, font(20))
        .margin(16)
        .x_label_area_size(44)
        .y_label_area_size(64)
        .build_cartesian_2d(
            sizes.log_scale().with_key_points(ticks),
            values.clone().log_scale().with_key_points(round(values)),
        )?;
    chart
        .configure_mesh()
        .x_desc("nodes")
        .y_desc(unit)
        .x_label_formatter(&|nodes| nodes.to_string())
        .y_label_formatter(&|value| short(*value))
        .label_style(font(15))
        .axis_style(GREY)
        .bold_line_style(GREY.mix(0.18))
        .light_line_style(TRANSPARENT)
        .draw()?;
    let (left, top) = area.get_base_pixel();
    let pixel = |nodes: f64, value: f64| {
        let (x, y) = chart.backend_coord(&(nodes, value));
        (x - left, y - top)
    };
    let trace = |curve: &Curve| Track {
        look: curve.look,
        points: curve
            .points
            .iter()
            .map(|&(nodes, value, most)| (pixel(nodes, value), pixel(nodes, most.max(value)).1))
            .collect(),
    };
    lines::draw(area, &Vec::from_iter(curves.iter().map(trace)))
}

pub(super) fn key(area: &Area<'_>, (x, y): (i32, i32), (label, look): &Key) -> Drawn {
    lines::sample(area, [(x, y), (x + 26, y)], *look)?;
    // The backend escapes markup, but XML has no way to write most control characters.
    let label = label.replace(|c: char| c.is_control() || ['\u{fffe}', '\u{ffff}'].contains(&c), " ");
    Ok(area.draw(&Text::new(label, (x + 32, y), font(15).pos(Pos::new(HPos::Left, VPos::Center))))?)
}

pub(super) fn font(size: u32) -> TextStyle<'static> {
    ("sans-serif", size).into_font().color(&INK)
}

/// From below the smallest value to above the largest, by the factor `room`.
pub(super) fn span(values: impl Iterator<Item = f64> + Clone, room: f64) -> std::ops::Range<f64> {
    values.clone().reduce(f64::min).unwrap_or(1.0) / room..values.reduce(f64::max).unwrap_or(1.0) * room
}

/// The powers of ten in `range`, and their doubles and fivefolds if it is narrow.
pub(super) fn round(range: std::ops::Range<f64>) -> Vec<f64> {
    let factors: &[f64] = if range.end / range.start > 2000.0 { &[1.0] } else { &[1.0, 2.0, 5.0] };
    let all = (-2..20).flat_map(|power| factors.iter().map(move |factor| factor * 10f64.powi(power)));
    all.filter(|value| range.contains(value)).collect()
}

pub(super) fn short(value: f64) -> String {
    let prefix = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")].into_iter().find(|&(scale, _)| value >= scale);
    prefix.map_or(value.to_string(), |(scale, prefix)| format!("{}{prefix}", value / scale))
}
