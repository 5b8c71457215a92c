//! Draws the cumulative distribution of the time to a new leader, with a curve for each row.

use itertools::Itertools;
use plotters::prelude::*;

use super::report::{FailoverReport, FailoverRow};
use crate::sweep::lines::{self, Area, Drawn, Look, Stroke};
use crate::sweep::plot::{GREY, LEGEND_LINE, PANEL_HEIGHT, WIDTH, font, key, round, short, span};

const LEGEND_COLUMNS: usize = 2;

impl FailoverReport {
    /// A plot of the share of lost leaders that were replaced within each time, as an SVG document.
    pub fn svg(&self) -> String {
        let mut svg = String::new();
        self.draw(&mut svg).expect("drawing into a string does no I/O");
        svg
    }

    fn draw(&self, svg: &mut String) -> Drawn {
        let height = PANEL_HEIGHT + (self.rows.len().div_ceil(LEGEND_COLUMNS) as u32 + 1) * LEGEND_LINE as u32;
        let root = SVGBackend::with_string(svg, (WIDTH, height)).into_drawing_area();
        root.fill(&WHITE)?;
        let (above, below) = root.split_vertically(PANEL_HEIGHT);
        self.panel(&above)?;
        for (index, row) in self.rows.iter().enumerate() {
            let (column, line) = ((index % LEGEND_COLUMNS) as i32, (index / LEGEND_COLUMNS) as i32);
            let place = (80 + column * (WIDTH as i32 - 100) / LEGEND_COLUMNS as i32, 12 + line * LEGEND_LINE);
            key(&below, place, &(self.label(row), Look::of_series(index, Stroke::Measured)))?;
        }
        Ok(root.present()?)
    }

    fn label(&self, row: &FailoverRow) -> String {
        let mut label = format!("{} on {}", row.algorithm, row.topology);
        if !self.rows.iter().map(|row| &row.order).all_equal() {
            label += &format!(", {}", row.order);
        }
        match (row.losses(), row.unreplaced) {
            (0, _) => format!("{label} (no leader was lost)"),
            (losses, 0) => format!("{label} ({losses} lost)"),
            (losses, unreplaced) => format!("{label} ({losses} lost, {unreplaced} for good)"),
        }
    }

    fn panel(&self, area: &Area<'_>) -> Drawn {
        // A logarithmic axis has no place for a failover within one tick.
        let shown = |ticks: u64| ticks.max(1) as f64;
        let times = span(self.rows.iter().flat_map(|row| &row.distribution).map(|&(ticks, _)| shown(ticks)), 1.6);
        let mut chart = ChartBuilder::on(area)
            .caption("Time to a new leader", font(20))
            .margin(16)
            .x_label_area_size(44)
            .y_label_area_size(64)
            .build_cartesian_2d(times.clone().log_scale().with_key_points(round(times.clone())), 0.0..102.0)?;
        chart
            .configure_mesh()
            .x_desc("ticks without a leader")
            .y_desc("lost leaders replaced")
            .x_label_formatter(&|ticks| short(*ticks))
            .y_label_formatter(&|percent| format!("{percent:.0}%"))
            .label_style(font(15))
            .axis_style(GREY)
            .bold_line_style(GREY.mix(0.18))
            .light_line_style(TRANSPARENT)
            .draw()?;
        for (index, row) in self.rows.iter().enumerate().filter(|(_, row)| row.losses() > 0) {
            let look = Look::of_series(index, Stroke::Measured);
            let pixel =
                |ticks: f64, within: u64| chart.backend_coord(&(ticks, 100.0 * within as f64 / row.losses() as f64));
            let (mut path, mut before) = (vec![pixel(times.start, 0)], 0);
            for (ticks, within) in row.cumulative() {
                path.extend([pixel(shown(ticks), before), pixel(shown(ticks), within)]);
                before = within;
            }
            path.push(pixel(times.end, before));
            path.dedup();
            lines::line(area, path, look)?;
            if let Some(median) = row.median_ticks {
                lines::marker(area, chart.backend_coord(&(shown(median), 50.0)), look)?;
            }
        }
        Ok(())
    }
}
