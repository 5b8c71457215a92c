//! `rootmesh algorithms`.

use std::io::{self, Write};

use rootmesh_algorithms::Catalogue;
use rootmesh_core::election::Profile;
use serde_json::json;

use crate::exit::Exit;
use crate::output;

const LEGEND: &str =
    "N nodes, E links, k initiators, diameter D. lg is log2 rounded down, and Lg rounded up. Announcements are extra.
F and T are N on a ring, torus or hypercube, about 2N on a complete network, and otherwise 2E.

Also by name: the waves tarry, dfs, ring, hypercube and complete, alone like echo or as extinction:WAVE;
kkm:TRAVERSAL, for any of those five or torus; dolev-klawe-rodeh, which is peterson; and raft:MIN-MAX or
raft:MIN-MAX/SLOTS, whose time-outs are drawn from that range of ticks.";

#[derive(clap::Args)]
pub struct Arguments {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments, catalogue: &Catalogue) -> anyhow::Result<Exit> {
    let profiles: Vec<Profile> = catalogue.iter().map(|algorithm| algorithm.declaration()).collect();
    if arguments.json {
        output::json(&json!({ "algorithms": profiles }))?;
    } else {
        let mut rows = vec![["NAME", "NETWORK", "LINKS", "WINNER", "MESSAGES AT MOST", "NOTES"].map(String::from)];
        rows.extend(profiles.iter().map(|profile| {
            [
                profile.name.to_string(),
                profile.needs.to_string(),
                if profile.fifo { "FIFO" } else { "any order" }.to_owned(),
                profile.winner.to_string(),
                profile.formula.as_deref().unwrap_or("not declared").to_owned(),
                notes(profile),
            ]
        }));
        output::table(&rows)?;
        writeln!(io::stdout(), "\n{LEGEND}")?;
    }
    Ok(Exit::Success)
}

fn notes(profile: &Profile) -> String {
    let notes = [
        (profile.centralized, "one initiator"),
        (profile.anonymous, "anonymous"),
        (profile.may_lose && !profile.anonymous, "losers need not learn who won"),
        (profile.knows_neighbours, "knows neighbours' ids"),
        (profile.minimum_tree, "minimum spanning tree"),
        (profile.knows_size, "knows N"),
        (profile.knows_diameter, "knows D"),
        (profile.timers, "timers"),
        (profile.chance, "chance"),
        (profile.stable_state, "stable state"),
        (profile.terms, "terms"),
        (profile.survives_crashes && !profile.survives_loss, "survives crashes"),
        (profile.survives_loss && !profile.survives_crashes, "survives loss"),
        (profile.survives_crashes && profile.survives_loss, "survives crashes and loss"),
    ];
    Vec::from_iter(notes.into_iter().filter_map(|(holds, note)| holds.then_some(note))).join("; ")
}
