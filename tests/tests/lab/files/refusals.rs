//! A bad file gets its line and its cause.

use rootmesh_lab::files::{MAX_FILE_BYTES, MAX_NESTING, ReadError, Reader};

use super::{SAMPLES, assert_refused, refusal};

#[test]
fn a_malformed_file_gets_its_line_and_cause() {
    let cases = [
        ("<graphml>\n<graph>\n<node id='a'></edge>", 3, "not well-formed XML"),
        ("<graphml>\n<graph>\n<node id='a'/>", 2, "never closed"),
        ("<graphml><graph>\n<node/></graph></graphml>", 2, "<node> has no `id`"),
        ("<graphml><graph><node id='a'/>\n<edge source='a' target='z'/></graph></graphml>", 2, "ends at \"z\""),
        ("<graphml><graph/>\n<graph/></graphml>", 2, "a second graph"),
        ("<graphml><graph>\n<hyperedge/></graph></graphml>", 2, "hyperedge"),
        ("<?xml version='1.0'?>\n<gexf/>", 2, "the outer element is \"gexf\""),
        ("graph [\nnode [ id 1 ]\nnode [ id 1 ] ]", 3, "a second node has the id \"1\""),
        ("graph [\nnode [ id 1 label \"a ] ]", 2, "quote is never closed"),
        ("graph [\nnode [ id 1 ]\nedge [ source 1 ] ]", 3, "lacks an end"),
        ("graph [\nnode [ id 1 ]", 1, "[ is never closed"),
        ("graph {\na -- ;\n}", 2, "a node or a subgraph should come next, but there is `;`"),
        ("graph {\nleaf-1 -- b }", 2, "\"leaf-1\" is neither a plain name nor a number"),
        ("graph {\n10.0.0.1 -- b }", 2, "put it in double quotes"),
        ("graph { a }\ngraph { b }", 2, "a second graph"),
        ("graph {\n/* a -- b }", 2, "comment is never closed"),
        ("p edge 2 1\ne 1 3", 2, "from 1 to 2"),
        ("p edge 2 1\r\re 0 1", 3, "from 1 to 2"),
        ("{\"nodes\": [],\n\"links\": [{},]}", 2, "remove the comma after the last item"),
        ("a;b;1.250\nb;c;3", 1, "may mark decimals or thousands"),
        ("{\"nodes\": [{\"id\": 1}],\n\"links\": [\n{\"source\": 1}]}", 3, "no \"target\""),
        ("{\"nodes\": [{\"id\": 1}],\n\"links\": [", 2, "cut short"),
        ("from,to,weight\na,b,1\nTotal,,1", 3, "does not name two nodes"),
        ("from,to,weight\na,b,1,5", 2, "has 4 cells"),
        ("from,to\na,\"b\nb,c", 2, "quote is never closed"),
        ("from,to\na,b\n#b,c", 3, "may be a name or a comment"),
        ("a b x\nb c 1\na c 2", 1, "the weight \"x\""),
        ("a b 1,250\nb c 3", 1, "may mark decimals or thousands"),
        ("a;b;1.250\nb;c;3,5", 2, "on line 1 has a point"),
        ("from;to;weight\na;b;1.250,5", 2, "no unit or grouping"),
        ("3\n5\n0 1\n1 2", 1, "5 links are promised, but 2 follow"),
        (",a,b,c\na,0,1,1\nb,1,0,0\nc,1,0,0", 2, "adjacency matrix"),
        ("0 1 1\n1 0 1\n1 1 0", 1, "adjacency matrix"),
        ("*Vertices 2\n1 \"a\"", 1, "Pajek"),
    ];
    assert_refused(&cases);
    assert!(refusal(b"a b\nb K\xf6ln").starts_with("line 2: there is a NUL, or a byte that is not UTF-8"));
    for text in ["", " \n", "source,target\n", "graph {}", "# nothing\n"] {
        assert!(refusal(text).contains("no nodes or links"), "{text}");
    }
}

#[test]
fn a_weight_that_is_not_finite_is_refused_in_every_format() {
    for sample in SAMPLES {
        let line = 1 + sample.lines().position(|line| line.contains("2.5")).unwrap();
        let nan = if sample.contains("graph") { "nan" } else { "NaN" }; // `NaN` is igraph's word for no weight.
        for weight in [nan, "Infinity", "1e999"] {
            let error = refusal(sample.replace("2.5", weight));
            assert!(error.starts_with(&format!("line {line}: ")), "{error}");
            assert!(error.contains("not a finite number"), "{error}");
        }
    }
}

#[test]
fn nesting_is_read_up_to_the_limit_and_refused_past_it() {
    let formats = [
        ("graph { a ", "{", "}", "}", 1),
        ("graph [ node [ id 1 ] ", "x [ ", "] ", "]", 1),
        ("<graphml><graph><node id='a'/>", "<x>", "</x>", "</graph></graphml>", 2),
        ("{\"nodes\": [1], \"links\": [], \"x\": ", "[", "]", "}", 1),
    ];
    for (start, open, close, end, outer) in formats {
        let nested = |levels: usize| [start, &open.repeat(levels - outer), &close.repeat(levels - outer), end].concat();
        assert_eq!(Reader::new().parse(nested(MAX_NESTING).as_bytes()).unwrap().ids(), [1]);
        for levels in [MAX_NESTING + 1, 100_000] {
            assert!(refusal(nested(levels)).contains("limit of 64 levels"));
        }
    }
}

#[test]
fn a_size_past_the_limits_is_refused_before_it_is_built() {
    assert!(refusal("p edge 5000000000 1\n").contains("5000000000 nodes is past the limit of 10000000"));
    assert!(refusal("p edge 5 99999999999\n").contains("99999999999 links is past the limit"));
    assert!(refusal("99999999999\n1\n0 1\n").contains("past the limit"));
    let many: String = (0..10_001).map(|node| format!("{node} ")).collect();
    assert!(refusal(format!("graph {{ {{{many}}} -- {{{many}}} }}")).contains("100020001 links is past the limit"));
    let sparse = tempfile::NamedTempFile::new().unwrap();
    sparse.as_file().set_len(MAX_FILE_BYTES + 1).unwrap();
    assert!(matches!(Reader::new().read(sparse.path()), Err(ReadError::TooLarge)));
}
