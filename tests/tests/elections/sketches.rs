//! What GHS tells the viewer.

use std::collections::BTreeSet;

use rootmesh_core::election::{Sketch, Trace};

use crate::support::{RUNNERS, algorithm, ascending, simulated, traced};

#[test]
fn ghs_begins_with_one_fragment_for_each_node_and_ends_with_one_core_and_its_tree() {
    let network = ascending("random:12,30").with_random_weights(3);
    for runner in RUNNERS {
        let (election, text) = traced(&algorithm("ghs"), &network, simulated(0).runner(runner));
        let (election, mut last) = (election.unwrap(), vec![Sketch::default(); 12]);
        for step in Trace::read(text.as_bytes()).unwrap().steps {
            if step.received.is_none() {
                let Sketch { label, group, marks, .. } = step.sketch.clone();
                assert_eq!((label.unwrap(), group.unwrap()), ("level 0, found".into(), (step.node + 1).to_string()));
                assert_eq!(Vec::from_iter(marks.iter().map(|mark| &mark.mark)), ["branch"]);
            }
            last[step.node] = step.sketch;
        }
        let marked = |word: &str| {
            let marks =
                last.iter().enumerate().flat_map(|(at, sketch)| sketch.marks.iter().map(move |mark| (at, mark)));
            let keys =
                marks.filter(|(_, mark)| mark.mark == word).map(|(at, mark)| network.site(at).link_key(mark.port));
            BTreeSet::from_iter(keys.map(|key| (key.smaller, key.larger)))
        };
        let [(smaller, larger)] = Vec::from_iter(marked("core"))[..] else { panic!("{:?}", marked("core")) };
        assert!(last.iter().all(|sketch| sketch.group == Some(format!("{smaller}-{larger}"))));
        assert_eq!(&marked("branch") | &marked("core"), BTreeSet::from_iter(election.tree.unwrap().links));
        assert_eq!((smaller, marked("rejected").len()), (election.leader, 30 - 11));
    }
}
