use rootmesh_algorithms::ChangRoberts;

use crate::support::*;

#[test]
fn metrics_count_by_handler_and_outcome_and_keep_names_as_text() {
    let builder = one_worker().measure_latency(true).elect_with(ChangRoberts).handler("echo", echo);
    let mesh = builder.handler("a\"b\\\nc", |_| Err("no".into())).start().unwrap();
    for handler in ["echo", "echo", "a\"b\\\nc"] {
        outcome(mesh.submit(handler, "").unwrap()).ok();
    }
    let gate = Gate::new();
    gate.occupy(&mesh);
    gate.submit(&mesh);
    settled(&mesh);
    let text = mesh.metrics();
    for line in [
        r#"rootmesh_jobs_total{handler="echo",outcome="succeeded"} 2"#,
        r#"rootmesh_jobs_total{handler="a\"b\\\nc",outcome="failed"} 1"#,
        r#"rootmesh_job_latency_seconds_bucket{handler="echo",le="600"} 2"#,
        r#"rootmesh_job_latency_seconds_count{handler="echo"} 2"#,
        r#"rootmesh_nodes{role="leaf"} 1"#,
        "rootmesh_queue_depth 1",
        "rootmesh_epoch 1",
        "rootmesh_reassigned_total 0",
        "rootmesh_resent_total 0",
        "rootmesh_restarts_total 0",
    ] {
        assert!(text.lines().any(|other| other == line), "{line} is not in\n{text}");
    }
}
