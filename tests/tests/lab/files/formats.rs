//! The formats that have a grammar, and the rules that all share.

use rootmesh_algorithms::ChangRoberts;
use rootmesh_core::election::{Algorithm, NetworkError, Options, Shape};
use rootmesh_lab::files::{Format, Reader};

use super::{SAMPLES, assert_links, links, parse};

#[test]
fn every_format_is_known_by_its_content_with_any_line_ends_and_byte_order_mark() {
    for sample in SAMPLES {
        let expected = if sample.contains("p sp") { "1-2:2.5 2-3:-1" } else { "a-b:2.5 b-c:-1" };
        let marked = format!("\u{feff}{sample}");
        let texts = [sample, sample.trim_end(), &sample.replace('\n', "\r\n"), &sample.replace('\n', "\r"), &marked];
        texts.iter().for_each(|text| assert_links(&[(text, expected)]));
        let utf16: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(links(&Reader::new().parse(&utf16).unwrap()), expected);
        assert!(parse(sample).remarks().is_empty(), "{sample}");
    }
}

#[test]
fn the_extension_picks_the_format_in_any_case_unless_one_is_given() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("links.DOT");
    std::fs::write(&path, "a b\n").unwrap();
    assert!(Reader::new().read(&path).unwrap_err().to_string().contains("`graph` or `digraph`"));
    assert_eq!(links(&Reader::new().format(Format::EdgeList).read(&path).unwrap()), "a-b:1");
}

#[test]
fn another_attribute_can_be_the_weight_in_every_format_that_names_them() {
    for sample in &SAMPLES[..5] {
        let renamed = sample.replace("weight", "Cost").replace("Weight", "Cost");
        assert_eq!(links(&Reader::new().weight("cost").parse(renamed.as_bytes()).unwrap()), "a-b:2.5 b-c:-1");
        let error = Reader::new().weight("km").parse(renamed.as_bytes()).unwrap_err().to_string();
        assert!(error.starts_with("no link has a weight named \"km\"; pick one of \"Cost\""), "{error}");
    }
}

#[test]
fn loops_are_dropped_and_parallel_links_merged_with_a_remark() {
    let file = parse("digraph { a -> a; a -> b [weight=5]; b -> a [weight=2]; a -> b [weight=3] }");
    assert_eq!(links(&file), "a-b:2");
    let remarks = [
        "dropped 1 loop",
        "merged 2 parallel links, keeping the smallest weight",
        "gave the weight 1 to 1 link with none",
    ];
    assert_eq!(file.remarks(), remarks);
}

#[test]
fn distinct_whole_numbers_are_ids_and_other_names_are_numbered_as_they_appear() {
    assert_eq!(parse("30 0\n0 18446744073709551615\n").ids(), [30, 0, u64::MAX]);
    assert_eq!(parse("30 x\nx 5\n").ids(), [1, 2, 3]);
    assert_eq!(parse("7 07\n07 5\n").ids(), [1, 2, 3]);
    let json =
        r#"{"links": [{"source": 9007199254740993, "target": 2}], "nodes": [{"id": 2}, {"id": 9007199254740993}]}"#;
    assert_eq!(parse(json).ids(), [2, 9007199254740993]);
}

#[test]
fn a_ring_file_runs_in_the_direction_of_its_links() {
    let ring = parse("p edge 4 4\ne 4 1\ne 2 3\ne 1 2\ne 3 4\n").network().unwrap();
    assert_eq!(ring.shape(), Shape::Ring);
    assert_eq!(ChangRoberts.elect(&ring, &Options::new()).unwrap().messages, 10);
    assert_eq!(parse("a b\na c\n").network().unwrap().shape(), Shape::Tree);
}

#[test]
fn the_largest_component_keeps_its_ids_names_and_weights() {
    let file = parse("graph { a -- b; lonely; x -- y [weight=3]; y -- z [weight=4] }");
    assert_eq!(file.network().unwrap_err(), NetworkError::Disconnected { sizes: vec![3, 2, 1] });
    let network = file.largest_component().unwrap();
    assert_eq!((network.ids(), network.name(0)), (&[4, 5, 6][..], "x".to_owned()));
    assert_eq!(network.each_link().map(|link| link.weight).collect::<Vec<_>>(), [3.0, 4.0]);
    assert_eq!(parse("5 6\n1 2\n").largest_component().unwrap().ids(), [5, 6]);
}

#[test]
fn dot_is_read_to_its_grammar() {
    assert_links(&[
        ("GRAPH { a -- b -- c [weight=2] [color=red] }", "a-b:2 b-c:2"),
        ("graph { {a b} -- {c; d} }", "a-c:1 a-d:1 b-c:1 b-d:1"),
        ("graph { a, b -- c }", "a-c:1 b-c:1"),
        ("graph { edge [weight=2]; subgraph { a -- b; edge [weight=3]; b -- c } c -- d }", "a-b:2 b-c:3 c-d:2"),
        ("graph { subgraph s { a } subgraph s { { b } } c -- subgraph s {} }", "c-a:1 c-b:1"),
        ("graph { rankdir=LR; node [weight=x]; graph [weight=x]; a [weight=x]; a:p:n -- b:s }", "a-b:1"),
        ("graph { \"a\" + /* */ \"b\" -- \"c\\\nd\" -- \"q\\\"\" -- \"node\" }", "ab-cd:1 cd-q\":1 q\"-node:1"),
        ("# 1 \"x.dot\"\ndigraph { -1->.5->é [label=\"// \\\\\"] }", "-1-.5:1 .5-é:1"),
    ]);
}

#[test]
fn gml_is_read_to_its_grammar() {
    assert_links(&[
        ("graph[edge[source 1 target 2 Weight 1.E+2]node[id 1]node[id 2]]", "1-2:100"),
        (
            "graph [ node [ id 1 label \"K&#246;ln ] #\" ] node [ id 2 label \"AT&T\" ] edge [ source 1 target 2 ] ]",
            "Köln ] #-AT&T:1",
        ),
        ("graph [ node [ id 1 label \"x\" ] node [ id 2 label \"x\" ] edge [ source 1 target 2 ] ]", "x (1)-x (2):1"),
    ]);
}

#[test]
fn graphml_takes_namespaces_nested_graphs_and_labels() {
    assert_links(&[
        (
            "<!DOCTYPE graphml><g:graphml xmlns:g='u'><g:key id='w' for='node' attr.name='weight'><g:default>9</g:default>\
             </g:key><g:graph><g:edge source='a' target='b&amp;'/><g:node id='a'><g:graph><g:node id='b&amp;'/></g:graph>\
             </g:node></g:graph></g:graphml>",
            "a-b&:1",
        ),
        (
            "<graphml><key id='l' for='node' attr.name='label'/><graph><node id='0'><data key='l'>A &amp; B</data></node>\
             <node id='1'><data key='d6'><y:ShapeNode><y:NodeLabel>C<y:LabelModel/></y:NodeLabel></y:ShapeNode></data></node>\
             <edge source='0' target='1'><data key='weight'><![CDATA[ 4 ]]></data></edge></graph></graphml>",
            "A & B-C:4",
        ),
        ("<graphml><graph><edge source='a' target='b' weight='3'/></graph></graphml>", "a-b:3"),
    ]);
}

#[test]
fn node_link_json_takes_indices_lists_and_quoted_numbers() {
    assert_links(&[
        (r#"{"nodes": [{"name": "a"}, {"name": "b"}], "links": [{"source": 1, "target": 0, "weight": "2"}]}"#, "b-a:2"),
        (r#"{"nodes": [{"id": 1}, {"id": 0}], "edges": [{"source": 1.0, "target": "0", "weight": null}]}"#, "1-0:1"),
        (r#"{"nodes": [{"id": [0, 1]}, "b"], "edges": [{"from": [0,1], "to": "b"}]}"#, "[0,1]-b:1"),
        (r#"{"edges": [{"source": "a", "target": "b", "attributes": {"weight": 3}}]}"#, "a-b:3"),
    ]);
}

#[test]
fn dimacs_counts_nodes_without_links_and_remarks_on_missing_links() {
    let file = parse("p edge 4 3\ne 1 2\n");
    assert_eq!(file.ids(), [1, 2, 3, 4]);
    assert_eq!(file.remarks(), ["the p line promises 3 links, but the file lists 1; check that it is whole"]);
    assert_links(&[("p min 2 1\nn 1 4\na 1 2 0 9 7\n", "1-2:7")]);
}
