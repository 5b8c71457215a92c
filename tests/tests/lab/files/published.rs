//! Published networks give the figures that NetworkX computed for them.

use std::path::PathBuf;

use petgraph::algo::{connected_components, min_spanning_tree};
use petgraph::data::Element;
use petgraph::graph::UnGraph;
use rootmesh_lab::files::Reader;
use serde::Deserialize;

#[derive(Debug, PartialEq, Deserialize)]
struct Figures {
    file: String,
    nodes: usize,
    links: usize,
    components: usize,
    mst_weight: f64,
    largest_component_nodes: usize,
}

#[test]
#[ignore = "needs the published networks in $ROOTMESH_SHARED; .ci/checks/topologies.sh runs it"]
fn every_published_file_gives_its_figures_by_extension_and_by_content() {
    let folder = PathBuf::from(std::env::var_os("ROOTMESH_SHARED").unwrap()).join("topologies");
    let all: Vec<Figures> = serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
    assert!(!all.is_empty());
    for expected in all {
        let path = folder.join(&expected.file);
        for file in [Reader::new().read(&path), Reader::new().parse(&std::fs::read(&path).unwrap())] {
            let file = file.unwrap_or_else(|error| panic!("{}: {error}", expected.file));
            let mut graph = UnGraph::<(), f64>::default();
            let nodes: Vec<_> = file.ids().iter().map(|_| graph.add_node(())).collect();
            graph.extend_with_edges(file.links().iter().map(|link| (nodes[link.from], nodes[link.to], link.weight)));
            let weights = min_spanning_tree(&graph).map(|element| match element {
                Element::Edge { weight, .. } => weight,
                Element::Node { .. } => 0.0,
            });
            let found = Figures {
                file: expected.file.clone(),
                nodes: nodes.len(),
                links: file.links().len(),
                components: connected_components(&graph),
                mst_weight: (weights.sum::<f64>() * 1e6).round() / 1e6,
                largest_component_nodes: file.largest_component().unwrap().nodes(),
            };
            assert_eq!(found, expected);
            assert_eq!(file.network().is_ok(), expected.components == 1);
        }
    }
}
