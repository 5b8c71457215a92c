//! Kills members under load. `ROOTMESH_KILLS` and `ROOTMESH_SEED` make it longer or different.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use rootmesh_core::{Job, JobError, JobId, Mesh};

use crate::support::{File, builder, collect, id_and_rest, lines};

fn variable(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

fn massacre(file: &File, members: usize, kills: u64, random: &mut fastrand::Rng) -> Vec<String> {
    let spawn = |random: &mut fastrand::Rng| {
        let durability = if random.bool() { "power_cut" } else { "process_crash" };
        let mut member =
            rootmesh_tests::member::Member::spawn(&mut file.command(durability, &["work", "step", "fail", "tick"]));
        (0..4).for_each(|_| _ = member.tell(&format!("load {}", random.u64(..))));
        member
    };
    let (mut living, mut transcript): (Vec<_>, _) = ((0..members).map(|_| spawn(random)).collect(), Vec::new());
    for kill in 0..kills {
        let mut victim = living.swap_remove(random.usize(..members));
        // One in four may not even have started. Now and then, one has seen a workflow fail.
        if random.u8(..4) > 0 || kill % 16 == 0 {
            let word = if kill % 16 == 0 { "error" } else { "result" };
            assert!(victim.next(word).is_some(), "it died by itself: {:?}", victim.transcript());
        }
        std::thread::sleep(Duration::from_micros(random.u64(..40_000)));
        victim.kill();
        transcript.extend(victim.transcript());
        living.push(spawn(random));
    }
    living.iter_mut().for_each(|member| member.kill());
    transcript.into_iter().chain(living.into_iter().flat_map(|member| member.transcript())).collect()
}

/// Each key has one value. Returns them.
fn function_of<K: Ord + std::fmt::Debug, V: PartialEq + std::fmt::Debug>(
    pairs: impl Iterator<Item = (K, V)>,
) -> BTreeMap<K, V> {
    let mut values = BTreeMap::new();
    for (key, value) in pairs {
        assert!(values.get(&key).is_none_or(|first| *first == value), "{key:?} has {:?} and {value:?}", values[&key]);
        values.insert(key, value);
    }
    values
}

/// Each step has been given the one outcome of each input. Returns how many there were, fell with one, and crashed.
fn check_steps(mesh: &Mesh, transcript: &[String], runs: &HashMap<JobId, usize>) -> [u64; 3] {
    let told = function_of(lines(transcript, "result").chain(lines(transcript, "error")).map(id_and_rest));
    let outcome = |id| collect(mesh, id).map(|result| String::from_utf8(result).unwrap());
    let (steps, mut fallen, mut crashed) = (function_of(lines(transcript, "step").map(id_and_rest)), 0, 0);
    for (&id, inputs) in &steps {
        let inputs: Vec<_> = inputs.split(' ').map(|input| outcome(JobId(input.parse().unwrap()))).collect();
        let own = outcome(id);
        let text = own.clone().unwrap_or_else(|error| error.to_string());
        assert!(told.get(&id).is_none_or(|told| *told == text), "step {id} had two outcomes");
        match (inputs.iter().cloned().collect::<Result<Vec<_>, _>>(), &own) {
            (Ok(_), Err(JobError::Crashed { attempts: 5, .. })) => crashed += 1,
            (Ok(results), Ok(result)) => {
                let payload = if results.len() > 1 { format!("[{}]", results.join(",")) } else { results.concat() };
                assert_eq!(result.rsplit_once('@').unwrap().0, payload, "step {id}");
            }
            (Err(_), Err(_)) if inputs.contains(&own) && !runs.contains_key(&id) => fallen += 1,
            _ => panic!("step {id} ended as {own:?} after {inputs:?}"),
        }
    }
    [steps.len() as u64, fallen, crashed]
}

fn check(members: usize) {
    let (file, seed, kills) = (File::new(), variable("ROOTMESH_SEED", 1), variable("ROOTMESH_KILLS", 25));
    println!("ROOTMESH_SEED={seed}");
    let transcript = massacre(&file, members, kills, &mut fastrand::Rng::with_seed(seed));
    assert_eq!(lines(&transcript, "refused").chain(lines(&transcript, "unstarted")).next(), None);

    let accepted = function_of(lines(&transcript, "accepted").map(id_and_rest));
    function_of(accepted.iter().map(|(id, payload)| (payload, id)));
    let results = function_of(lines(&transcript, "result").map(id_and_rest));
    let mut runs = HashMap::<JobId, usize>::new();
    for (id, attempt) in lines(&transcript, "ran").map(id_and_rest) {
        assert_eq!(attempt, "1", "a death cost job {id} an attempt");
        *runs.entry(id).or_default() += 1;
    }
    let last = |job: &Job<'_>| Ok([job.payload(), b"@last"].concat());
    let mesh = file.start(builder().handler("work", last).handler("step", last));
    let mut crashed = 0;
    for (&id, payload) in &accepted {
        match collect(&mesh, id).map(|result| String::from_utf8(result).unwrap()) {
            Ok(result) => {
                assert_eq!(result.split_once('@').unwrap().0, *payload, "job {id}");
                assert!(results.get(&id).is_none_or(|told| *told == result), "job {id} had two outcomes");
            }
            // Its last chance was alone, and a kill hit that too.
            Err(JobError::Crashed { attempts: 5, .. }) if !results.contains_key(&id) => crashed += 1,
            Err(error) => panic!("job {id}: {error}"),
        }
    }
    let [steps, fallen, crashed_steps] = check_steps(&mesh, &transcript, &runs);
    crashed += crashed_steps;
    assert!(crashed <= kills / 20, "{crashed} jobs were blamed");
    file.assert_sound();

    let slots = function_of(lines(&transcript, "slot").map(|line| line.split_once(' ').unwrap()));
    let signatures = std::fs::read_to_string(file.beside(".leaders")).unwrap();
    let signatures = signatures.lines().map(id_and_rest);
    assert!(signatures.clone().is_sorted_by_key(|(epoch, _)| epoch), "two members led at once");
    let (terms, repeated) = (function_of(signatures).len(), runs.values().filter(|&&runs| runs > 1).count());
    println!(
        "{kills} kills, {} jobs, {steps} steps, {fallen} of which failed with an input, {repeated} run again, {crashed} crashed, {terms} terms, {} slots",
        accepted.len(),
        slots.len()
    );
    assert!(repeated > 0, "the kills hit no job");
    assert!((1..steps).contains(&fallen), "no step failed with an input, or all did");
    assert!(terms > 1, "the kills hit no leader");
    assert!(!slots.is_empty(), "no slot ran");
}

#[test]
fn a_lone_process_loses_no_job_to_kills() {
    check(1);
}

#[test]
fn three_processes_lose_no_job_to_kills_and_never_lead_at_once() {
    check(3);
}
