//! `rootmesh algorithms`.

use rootmesh_algorithms::Catalogue;
use rootmesh_core::election::Profile;
use serde_json::json;

use crate::exit::Exit;
use crate::output;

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
        let mut rows = vec![["NAME", "NETWORK", "LINKS", "WINNER", "MESSAGES AT MOST"].map(String::from)];
        rows.extend(profiles.iter().map(|profile| {
            [
                profile.name.to_string(),
                profile.needs.to_string(),
                if profile.fifo { "FIFO" } else { "any order" }.to_owned(),
                profile.winner.to_string(),
                profile.formula.as_deref().unwrap_or("not declared").to_owned(),
            ]
        }));
        output::table(&rows)?;
    }
    Ok(Exit::Success)
}
