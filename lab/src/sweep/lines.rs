//! Draws a plot's lines so that each can be told from the others, however many there are and wherever they coincide.

use std::error::Error;

use itertools::Itertools;
use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;

/// Lines that are at most this many pixels apart would hide each other.
const NEAR: i32 = 2;
/// The longest turn that a line takes on a stretch that it shares, in pixels.
const TURN: f64 = 12.0;
const COLOURS: [RGBColor; 20] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(190, 85, 160),
    RGBColor(222, 160, 0),
    RGBColor(86, 180, 233),
    RGBColor(106, 61, 184),
    RGBColor(140, 86, 60),
    RGBColor(130, 160, 30),
    RGBColor(200, 30, 70),
    RGBColor(20, 40, 110),
    RGBColor(250, 128, 114),
    RGBColor(0, 85, 50),
    RGBColor(235, 50, 225),
    RGBColor(0, 195, 200),
    RGBColor(110, 10, 45),
    RGBColor(60, 200, 60),
    RGBColor(170, 145, 235),
    RGBColor(105, 100, 10),
    RGBColor(45, 70, 255),
];

pub(super) type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub(super) type Drawn = Result<(), Box<dyn Error>>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stroke {
    Measured,
    Dashed,
    Dotted,
    Broad,
}

#[derive(Clone, Copy)]
pub(super) struct Look {
    colour: RGBColor,
    pub stroke: Stroke,
    /// The corners of a measure's markers, or 0 for dots.
    corners: usize,
}

impl Look {
    pub fn plain(colour: RGBColor, stroke: Stroke) -> Look {
        Look { colour, stroke, corners: 0 }
    }

    /// Past the chosen colours, hues go round by the golden angle, and each further ten take another marker.
    pub fn of_series(index: usize, stroke: Stroke) -> Look {
        let further = || HSLColor((index as f64 * 0.618_034) % 1.0, 0.85, [0.22, 0.44, 0.33][index % 3]).rgb();
        let colour = COLOURS.get(index).copied().unwrap_or_else(|| {
            let (red, green, blue) = further();
            RGBColor(red, green, blue)
        });
        Look { colour, stroke, corners: [0, 3, 4, 5][index / 10 % 4] }
    }
}

type Pixel = (i32, i32);

/// A curve in pixels: each point, with the height of its whisker's end.
pub(super) struct Track {
    pub look: Look,
    pub points: Vec<(Pixel, i32)>,
}

pub(super) fn draw(area: &Area<'_>, tracks: &[Track]) -> Drawn {
    let mut stretches: Vec<([Pixel; 2], Vec<Look>)> = Vec::new();
    for Track { look, points } in tracks {
        // A bound at a single size is a short level line.
        let path = match points[..] {
            [((x, y), _)] if look.stroke != Stroke::Measured => vec![(x - 30, y), (x + 30, y)],
            _ => points.iter().map(|point| point.0).collect(),
        };
        if matches!(look.stroke, Stroke::Dotted | Stroke::Broad) {
            line(area, path, *look)?;
            continue;
        }
        for (from, to) in path.into_iter().tuple_windows() {
            let is_shared = |(ends, looks): &&mut ([Pixel; 2], Vec<Look>)| {
                looks[0].stroke == look.stroke && is_near(ends[0], from) && is_near(ends[1], to)
            };
            match stretches.iter_mut().find(is_shared) {
                Some((_, looks)) => looks.push(*look),
                None => stretches.push(([from, to], vec![*look])),
            }
        }
    }
    stretches.sort_by_key(|(_, looks)| looks[0].stroke == Stroke::Dashed); // The thin lines go on top.
    stretches.iter().try_for_each(|(ends, looks)| share(area, *ends, looks))?;
    points(area, tracks)
}

/// A line as the legend shows it.
pub(super) fn sample(area: &Area<'_>, [from, to]: [Pixel; 2], look: Look) -> Drawn {
    line(area, vec![from, to], look)?;
    if look.stroke == Stroke::Measured { marker(area, ((from.0 + to.0) / 2, from.1), look) } else { Ok(()) }
}

fn is_near(a: Pixel, b: Pixel) -> bool {
    (a.0 - b.0).abs() <= NEAR && (a.1 - b.1).abs() <= NEAR
}

/// Lines that share a stretch take turns along it.
fn share(area: &Area<'_>, [from, to]: [Pixel; 2], looks: &[Look]) -> Drawn {
    if let [only] = looks {
        return line(area, vec![from, to], *only);
    }
    let (across, down) = (f64::from(to.0 - from.0), f64::from(to.1 - from.1));
    let turns = ((across.hypot(down) / TURN) as usize).max(looks.len());
    let at = |turn: f64| {
        let share = turn / turns as f64;
        (from.0 + (across * share).round() as i32, from.1 + (down * share).round() as i32)
    };
    for (turn, look) in looks.iter().cycle().take(turns).enumerate() {
        let (filled, width) = if look.stroke == Stroke::Measured { (1.0, 2) } else { (0.7, 1) };
        area.draw(&PathElement::new([at(turn as f64), at(turn as f64 + filled)], look.colour.stroke_width(width)))?;
    }
    Ok(())
}

/// Markers and whiskers. Those on one spot stand side by side.
fn points(area: &Area<'_>, tracks: &[Track]) -> Drawn {
    let mut spots: Vec<Vec<(Pixel, i32, Look)>> = Vec::new();
    for Track { look, points } in tracks.iter().filter(|track| track.look.stroke == Stroke::Measured) {
        for &(mean, top) in points {
            match spots.iter_mut().find(|spot| is_near(spot[0].0, mean)) {
                Some(spot) => spot.push((mean, top, *look)),
                None => spots.push(vec![(mean, top, *look)]),
            }
        }
    }
    for spot in spots {
        for (&((x, y), top, look), place) in spot.iter().zip(0..) {
            let x = x + 2 * (2 * place + 1 - spot.len() as i32);
            area.draw(&PathElement::new([(x, y), (x, top), (x - 4, top), (x + 4, top)], look.colour))?;
            marker(area, (x, y), look)?;
        }
    }
    Ok(())
}

pub(super) fn marker(area: &Area<'_>, (x, y): Pixel, Look { colour, corners, .. }: Look) -> Drawn {
    let corner = |corner: usize| {
        let (sin, cos) = (std::f64::consts::TAU * corner as f64 / corners as f64).sin_cos();
        (x + (5.0 * sin).round() as i32, y - (5.0 * cos).round() as i32)
    };
    Ok(match corners {
        0 => area.draw(&Circle::new((x, y), 3, colour.filled())),
        _ => area.draw(&Polygon::new(Vec::from_iter((0..corners).map(corner)), colour.filled())),
    }?)
}

pub(super) fn line(area: &Area<'_>, path: Vec<Pixel>, Look { colour, stroke, .. }: Look) -> Drawn {
    Ok(match stroke {
        _ if path.is_empty() => Ok(()),
        Stroke::Measured => area.draw(&PathElement::new(path, colour.stroke_width(2))),
        Stroke::Broad => area.draw(&PathElement::new(path, colour.mix(0.3).stroke_width(9))),
        Stroke::Dashed => area.draw(&DashedPathElement::new(path, 7, 5, colour.stroke_width(1))),
        Stroke::Dotted => area.draw(&DashedPathElement::new(path, 2, 4, colour.stroke_width(2))),
    }?)
}
