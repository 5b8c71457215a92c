//! Finds where runs end up once faults stop.
//!
//! Take the graph of the moves that are no faults. A *bottom component* is a set of states that all reach each other,
//! and nothing else. Every state reaches one, and a run whose schedule and coins are left to chance ends up in
//! one, and visits all of it for ever. So a good ending that lasts can be reached from every state exactly if every
//! state of every bottom component is good.
//!
//! This is the path-based search for strong components, cut short. A state is *settled* once it is known to reach a
//! bottom component that has been reported. All states on the stack reach the current one, so they are all settled as
//! soon as that meets a settled state. A component that is completed without meeting one is a bottom one. Most states
//! are thus settled by their first move.

/// What this search holds for each state.
pub(super) const STATE_BYTES: usize = size_of::<u64>();

/// A state's mark is one of these, the second with its place on the stack. Until it is seen, the mark says where its
/// record is: the number of a graph, above the place of the count.
const SETTLED: u64 = 0;
const ON_STACK: u64 = 1 << 63;
const PLACE_BITS: u32 = 40;

/// Calls `visit` with each bottom component. Each graph is a list of records: a state below `states`, a count, and that
/// many successors. A state without a record counts as settled: it is silent and has been judged, or was not expanded.
pub(super) fn each_bottom(graphs: &[Vec<u32>], states: usize, mut visit: impl FnMut(&[u32])) {
    let mut marks = vec![SETTLED; states];
    for (index, graph) in (0u64..).zip(graphs) {
        let mut at = 0;
        while let [state, count, ..] = graph[at..] {
            marks[state as usize] = index << PLACE_BITS | (at as u64 + 1);
            at += 2 + count as usize;
        }
    }
    let successors = |mark: u64| {
        let record = &graphs[(mark >> PLACE_BITS) as usize][(mark % (1 << PLACE_BITS)) as usize..];
        record[1..=record[0] as usize].iter()
    };
    // The path has the successors that are left to try. The roots are the places at which components may begin.
    let (mut stack, mut path, mut roots) = (Vec::new(), Vec::new(), Vec::new());
    for origin in (0..states as u32).rev() {
        let mut next = Some(origin);
        loop {
            match next.map(|state| (state, marks[state as usize])) {
                Some((_, SETTLED)) => break,
                Some((_, mark @ ON_STACK..)) => roots.truncate(roots.partition_point(|&root| root <= mark as u32)),
                Some((state, mark)) => {
                    let place = stack.len() as u32;
                    marks[state as usize] = ON_STACK | u64::from(place);
                    stack.push(state);
                    roots.push(place);
                    path.push((place, successors(mark)));
                }
                None => {
                    let (place, _) = path.pop().expect("a state has run out of successors");
                    if roots.last() == Some(&place) {
                        break visit(&stack[place as usize..]);
                    }
                }
            }
            next = path.last_mut().and_then(|(_, successors)| successors.next().copied());
        }
        stack.drain(..).for_each(|state| marks[state as usize] = SETTLED);
        path.clear();
        roots.clear();
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::each_bottom;

    #[test]
    fn it_finds_exactly_the_components_that_reach_nothing_else() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let states = random.u32(1..10);
            let mut successors = |_| Vec::from_iter((0..random.usize(..3)).map(|_| random.u32(..states)));
            let edges = Vec::from_iter((0..states).map(&mut successors));
            let reach = |origin: u32| {
                let onwards =
                    |set: BTreeSet<u32>, _| &set | &set.iter().flat_map(|&s| edges[s as usize].clone()).collect();
                (0..states).fold(BTreeSet::from([origin]), onwards)
            };
            let is_bottom = |&state: &u32| reach(state).iter().all(|&other| reach(other).contains(&state));
            let moving = || (0..states).filter(|&state| !edges[state as usize].is_empty());
            let record = |state: u32| [vec![state, edges[state as usize].len() as u32], edges[state as usize].clone()];

            let mut found = BTreeSet::new();
            each_bottom(&[moving().flat_map(record).flatten().collect()], states as usize, |component| {
                assert!(found.insert(BTreeSet::from_iter(component.iter().copied())));
            });
            assert_eq!(found, moving().filter(is_bottom).map(reach).collect(), "{edges:?}");
        }
    }
}
