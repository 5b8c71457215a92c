use std::time::Duration;

use rootmesh_core::{Handler, Mesh, NodeId, Program, Schedule};

use crate::support::*;

fn assert_names(error: impl ToString, words: &str) {
    assert!(error.to_string().contains(words), "{:?} lacks {words:?}", error.to_string());
}

#[test]
fn a_mesh_that_cannot_work_is_refused_by_the_name_of_its_setting() {
    let hourly = Schedule::every(Duration::from_secs(3600)).unwrap();
    for (builder, words) in [
        (Mesh::builder().workers(0), "`workers`: it is 0"),
        (Mesh::builder().workers_per_node(0), "`workers_per_node`: it is 0"),
        (Mesh::builder().workers(usize::MAX), "past the limit of 16384"),
        (Mesh::builder().workers(7).workers_per_node(2), "7 is no multiple"),
        (Mesh::builder().workers(4).nodes(4), "with `nodes`"),
        (Mesh::builder().nodes(0), "leaves no leaf"),
        (Mesh::builder().nodes(3).min_roots(3), "leaves no leaf to run jobs; use at least 4 nodes"),
        (Mesh::builder().nodes(4097), "4097 is past the limit of 4096"),
        (Mesh::builder().max_children(0), "`max_children`"),
        (Mesh::builder().handler("a", echo).handler("a", echo), "\"a\" is taken"),
        (Mesh::builder().add_handler("a", Handler::new(echo).max_running(0)), "`max_running`"),
        (Mesh::builder().leader_task(|_| ()), "`elect_with`"),
        (Mesh::builder().elect_with(rootmesh_algorithms::ChangRoberts).schedule("tock", hourly), "\"tock\""),
    ] {
        assert_names(builder.start().unwrap_err(), words);
    }
}

#[test]
fn a_bad_call_is_refused_by_name_and_the_mesh_goes_on() {
    let builder = one_worker().max_payload(4).handler("echo", echo).handler("grow", |_| Ok(vec![0; 5]));
    let mesh = builder.add_handler("absent", Handler::command(Program::new("no-such-program"))).start().unwrap();
    assert_names(mesh.submit("ecko", "").unwrap_err(), r#""ecko"; the mesh has ["absent", "echo", "grow"]"#);
    assert_names(mesh.kill_many(&[NodeId(2), NodeId(9)]).unwrap_err(), "no node 9");
    assert_names(mesh.leave(NodeId(9)).unwrap_err(), "no node 9");
    assert_names(mesh.submit("echo", "12345").unwrap_err(), "5 bytes is past the limit of 4");
    assert_names(mesh.with(options().attempts(0)).submit("echo", "").unwrap_err(), "`attempts`");
    assert_names(mesh.with(options().key("k")).submit_fn(|_| ()).unwrap_err(), "`key`");
    assert_names(outcome(mesh.submit("grow", "").unwrap()).unwrap_err(), "past the limit of 4 bytes");
    assert_names(outcome(mesh.submit("absent", "").unwrap()).unwrap_err(), "cannot run \"no-such-program\"");
    assert_eq!(outcome(mesh.submit("echo", "fine").unwrap()).unwrap(), b"fine");
}
