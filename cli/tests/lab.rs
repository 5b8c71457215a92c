//! `--topology`, `rootmesh sweep` and `rootmesh view`, as a user runs them.

mod support;

use serde_json::json;

use crate::support::Folder;

#[test]
fn a_file_gives_its_weights_and_its_remarks_go_to_standard_error() {
    let folder = Folder::new();
    folder.write("roads.csv", "from;to;weight;km\na;b;1;2,5\nb;a;1;2\nb;c;1;4\nc;c;1;1\n");
    assert_eq!(folder.json("elect ghs --topology roads.csv")["tree_weight"], 2.0);
    assert_eq!(folder.json("elect ghs --topology roads.csv --weight KM")["tree_weight"], 6.0);
    let (_, remarks) = folder.run(0, "elect tree --topology roads.csv");
    let expected =
        "note: roads.csv: dropped 1 loop\nnote: roads.csv: merged 1 parallel link, keeping the smallest weight\n";
    assert_eq!(remarks, expected);
}

#[test]
fn a_disconnected_file_gets_its_sizes_and_the_way_out() {
    let folder = Folder::new();
    folder.write("parts.txt", "1 2\n7 8\n8 9\n9 7\n");
    let (_, error) = folder.run(2, "elect ghs --topology parts.txt");
    assert!(error.contains("2 components, of 3, 2 nodes; add --largest-component"), "{error}");
    let report = folder.json("elect peterson --topology parts.txt --largest-component");
    assert_eq!((&report["nodes"], &report["leader"]), (&json!(3), &json!(7)));
}

#[test]
fn bad_input_exits_with_2_and_names_its_cause() {
    let folder = Folder::new();
    folder.write("nan.txt", "a b 1\nb c NaN\n");
    folder.write("good.txt", "a b\n");
    for (line, cause) in [
        ("elect ghs --topology nan.txt", "nan.txt: line 2: the weight \"NaN\""),
        ("elect ghs --topology rign:5", "no such file; give a file's path, or one of ring:N"),
        ("elect ghs --topology ring:99999999999", "past the limit"),
        ("elect ghs --topology good.txt --order ascending", "a file has its own ids"),
        ("elect ghs --topology ring:3 --weight km", "--weight is for files"),
        ("sweep peterson --family torus --sizes 9", "echo-extinction"),
        ("sweep peterson --sizes 40 --every-order", "past the limit"),
        ("sweep peterson --sizes 4 --plot cost.png", "a plot is SVG"),
        ("sweep peterson --sizes 4,9 --initiators 2-5", "\"2-5\" names no initiators"),
        ("sweep ghs --sizes 4 --order worst", "no worst order of the ids is known for ghs"),
        ("sweep peterson --sizes 4 --family rings", "is no family"),
    ] {
        let (out, error) = folder.run(2, line);
        assert!(out.is_empty(), "{line}: {error}");
        assert!(error.contains(cause), "{line}: {error}");
    }
}

#[test]
fn a_sweep_gives_the_same_figures_as_table_json_and_csv() {
    let folder = Folder::new();
    let line = "sweep chang-roberts lelann --family ring --sizes 4,6 --every-order --csv cost.csv --plot cost.svg";
    let rows = folder.json(line)["rows"].clone();
    let fields = ["algorithm", "nodes", "mean_messages", "max_messages", "bound", "lower_bound"];
    assert_eq!(json!(fields.map(|field| &rows[1][field])), json!(["chang-roberts", 6, 14.7, 21, 21, 14.7]));
    let table = folder.run(0, line).0;
    let cells: Vec<&str> = table.lines().nth(2).unwrap().split_whitespace().take(9).collect();
    assert_eq!(cells, ["chang-roberts", "every", "6", "6", "120", "14.70", "21", "21", "14.70"]);
    assert!(folder.read("cost.csv").contains("\nchang-roberts,every,6,6,120,11,14.7,21,21,0,14.7,"));
    assert!(folder.read("cost.svg").contains("lelann"));
}

#[test]
fn a_file_that_cannot_be_written_costs_no_other_output() {
    let folder = Folder::new();
    let (table, error) = folder.run(2, "sweep lelann --sizes 4 --csv missing/cost.csv --plot cost.svg");
    assert!(table.contains("16.00"));
    assert!(error.contains("cannot write missing/cost.csv"));
    assert!(folder.read("cost.svg").contains("lelann"));
}

#[test]
fn view_writes_a_page_and_refuses_a_trace_that_it_cannot_read() {
    let folder = Folder::new();
    folder.run(0, "elect ghs --topology ring:3 --runner sim --trace run.jsonl");
    folder.run(0, "view run.jsonl");
    let (trace, page) = (folder.read("run.jsonl"), folder.read("run.html"));
    assert!(page.starts_with("<!doctype html>"));
    assert!(page.contains(r#""algorithm":"ghs""#));
    folder.write("new.jsonl", &trace.replacen(r#""version":2"#, r#""version":99"#, 1));
    folder.write("half.jsonl", &trace[..trace.len() / 2]);
    std::fs::File::create(folder.path("huge.jsonl")).unwrap().set_len(1 << 30).unwrap();
    for (line, cause) in [
        ("view new.jsonl -o run.html", "has version 99"),
        ("view half.jsonl -o run.html", "cut short"),
        ("view huge.jsonl -o run.html", "past the viewer's limit"),
        ("view run.html", "not a Rootmesh trace"),
        ("view run.jsonl -o ./run.jsonl", "would overwrite the input run.jsonl"),
    ] {
        let (_, error) = folder.run(2, line);
        assert!(error.contains(cause), "{line}: {error}");
    }
    assert_eq!((folder.read("run.jsonl"), folder.read("run.html")), (trace, page));
}

#[test]
fn a_sweep_takes_initiators_and_the_worst_order_and_says_who_knows_its_neighbours() {
    let folder = Folder::new();
    let row = &folder.json("sweep franklin --sizes 16 --order worst --initiators 1-3,9")["rows"][0];
    assert_eq!(json!([row["initiators"], row["min_messages"], row["bound"]]), json!([4, 96, 96]));
    let (table, _) = folder.run(0, "sweep ghs --sizes 4 --weights random");
    assert!(table.contains(" 12* "), "{table}");
    assert!(table.contains("* The algorithm knows its neighbours' ids"), "{table}");
}

#[test]
#[cfg(unix)]
fn the_csv_and_the_plot_never_share_a_file_however_it_is_spelled() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("deep")).unwrap();
    std::os::unix::fs::symlink("..", folder.path("deep/up")).unwrap();
    std::os::unix::fs::symlink("../cost.svg", folder.path("deep/link")).unwrap();
    let refused = |csv: &str| {
        let (_, error) = folder.run(2, &format!("sweep lelann --sizes 4 --plot cost.svg --csv {csv}"));
        assert!(error.contains("--csv and --plot would both write cost.svg"), "{csv}: {error}");
    };
    let spellings = ["cost.svg", "./cost.svg", "deep/../cost.svg", "deep/up/cost.svg", "deep/link"];
    spellings.into_iter().for_each(refused);
    folder.write("cost.svg", "earlier");
    std::fs::hard_link(folder.path("cost.svg"), folder.path("twin")).unwrap();
    spellings.into_iter().chain(["twin"]).for_each(refused);
    assert_eq!(folder.read("cost.svg"), "earlier");
    folder.run(0, "sweep lelann --sizes 4 --plot cost.svg --csv deep/cost.svg");
}
