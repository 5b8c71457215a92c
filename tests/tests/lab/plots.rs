//! Every line of a plot can be told from the others.

use std::collections::{HashMap, HashSet};

use rootmesh_algorithms::{ChangRoberts, Ghs};
use rootmesh_lab::sweep::{Family, Sweep};

/// The plot of one algorithm's rows under many names.
fn plot_of_copies(copies: usize) -> String {
    let mut report = Sweep::new(Family::Ring, [8, 64]).trials(1).run(&[&ChangRoberts]).unwrap();
    let rows = std::mem::take(&mut report.rows);
    for copy in 0..copies {
        for mut row in rows.clone() {
            row.algorithm = format!("copy {copy}");
            report.rows.push(row);
        }
    }
    report.svg()
}

/// The colours of the straight lines of this width in the left panel that no later line covers.
fn colours_on_top(svg: &str, width: &str) -> HashSet<String> {
    let attribute =
        |line: &str, name: &str| Some(line.split_once(&format!(" {name}=\""))?.1.split_once('"')?.0.to_owned());
    let mut on_top = HashMap::new();
    for line in svg.lines().filter(|line| attribute(line, "stroke-width").as_deref() == Some(width)) {
        let Some(points) = attribute(line, "points") else { continue };
        let numbers: Vec<i32> = points.split([' ', ',']).filter_map(|number| number.parse().ok()).collect();
        if matches!(numbers[..], [x, y, _, end] if x < 580 && y < 400 && y != end) {
            on_top.insert(points, attribute(line, "stroke").unwrap());
        }
    }
    on_top.into_values().collect()
}

#[test]
fn equal_means_and_equal_bounds_each_show_in_a_colour_of_their_own() {
    let (one, many) = (plot_of_copies(1), plot_of_copies(33));
    for (lines, width) in [("means", "2"), ("bounds", "1")] {
        assert_eq!(colours_on_top(&many, width).len(), colours_on_top(&one, width).len() + 32, "{lines}");
    }
}

#[test]
fn the_legend_says_which_algorithms_escape_the_lower_bounds() {
    let svg = Sweep::new(Family::Ring, [8]).trials(1).run(&[&ChangRoberts, &Ghs]).unwrap().svg();
    assert!(svg.contains("ghs *"));
    assert!(svg.contains("* knows its neighbours"));
    assert!(!plot_of_copies(1).contains('*'));
}
