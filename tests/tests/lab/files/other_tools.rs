//! Files as NetworkX, NumPy, pandas, R, igraph and Graphviz write them.

use rootmesh_lab::files::{Format, Reader};

use super::{assert_links, assert_refused, links, parse, refusal};

#[test]
fn a_tuple_is_one_node_under_any_separator() {
    let ways = [
        "(0, 0) (0, 1) {}\n(0, 1) (1, 1) {}",
        "(0, 0) (0, 1)\n(0, 1) (1, 1)",
        "(0, 0),(0, 1),1\n(0, 1),(1, 1),1",
        "(0, 0)\t(0, 1)\t{'weight': 1}\n(0, 1)\t(1, 1)\t{'weight': 1}",
    ];
    ways.iter().for_each(|text| assert_links(&[(text, "(0, 0)-(0, 1):1 (0, 1)-(1, 1):1")]));
    assert_links(&[
        ("((0, 1), 2) ('a) b', 1) 3", "((0, 1), 2)-('a) b', 1):3"),
        ("frozenset({0, 9}) (np.int64(1), np.int64(2)) {}", "frozenset({0, 9})-(np.int64(1), np.int64(2)):1"),
        ("a(,b,2\nb,c (O'Neil),3", "a(-b:2 b-c (O'Neil):3"),
    ]);
}

#[test]
fn numpy_numbers_are_weights() {
    assert_links(&[
        ("a b {'weight': np.float32(2.5)}\nb c {np.str_('weight'): np.uint8(7)}", "a-b:2.5 b-c:7"),
        ("a,b,np.float64(1e-05)\nb,c,np.longdouble('2.5')", "a-b:0.00001 b-c:2.5"),
        ("graph [ edge [ source 1 target 2 weight NP.FLOAT64(1.E-02) ] ]", "1-2:0.01"),
        ("graph { a -- b [weight=\"np.int64(3)\"] }", "a-b:3"),
    ]);
    assert_refused(&[("a b {'weight': np.float64(nan)}", 1, "not a finite number")]);
}

#[test]
fn only_a_dictionarys_own_weight_counts() {
    assert_links(&[
        ("a b {'old': {'x': 1, 'weight': 9}, 'note': \"it's, weight: 8\", 'weight': 2}", "a-b:2"),
        ("a b {\"via\": [1, 2], \"weight\": 2}\nb c {}", "a-b:2 b-c:1"),
    ]);
}

#[test]
fn row_numbers_are_neither_ends_nor_weights() {
    let ways = [
        ",x,y,weight\n0,1,2,5\n1,2,3,6",
        ",x,y,km\n7,1,2,5\n3,2,3,6",
        "\tone\tother\tkm\n0\t1\t2\t5\n1\t2\t3\t6",
        "Roads\n,x,y,km\n0,1,2,5\n1,2,3,6",
        "\"\",\"V1\",\"V2\",\"V3\"\n\"1\",1,2,5\n\"2\",2,3,6",
        "\"x\" \"y\" \"km\"\n\"1\" 1 2 5\n\"2\" 2 3 6",
        "\"from\" \"to\" \"km\"\n\"1\" 1 2 5\n\"2\" 2 3 6",
        " x y km\n0 1 2 5\n1 2 3 6",
        ",Unnamed: 0,x,y,km\n0,0,1,2,5\n1,1,2,3,6",
        ",Unnamed: 0,source,target,km\n0,0,1,2,5\n1,1,2,3,6",
        "index,x,y,km\n0,1,2,5\n1,2,3,6",
        "id,gene1,gene2,km\n0,1,2,5\n1,2,3,6",
        ",weight,x,y\n0,5,1,2\n1,6,2,3",
        "index,0,1,2\n0,1,2,5\n1,2,3,6",
        ",0,1,2\n0,1,2,5\n1,2,3,6",
        "source,target,key,km\n1,2,0,5\n2,3,0,6",
    ];
    ways.iter().for_each(|text| assert_links(&[(text, "1-2:5 2-3:6")]));
    assert_links(&[
        (",x,y\n0,a,b\n1,b,c", "a-b:1 b-c:1"),
        (",parent,weight\n1,0,5\n2,1,6", "1-0:5 2-1:6"),
        ("id,parent,km\n1,0,5\n2,1,6", "1-0:5 2-1:6"),
    ]);
    assert_refused(&[
        ("0,1,2,5\n1,1,3,6\n2,3,4,7", 1, "may be row numbers"),
        ("0,a,b,5\n1,b,c,6", 1, "after row numbers"),
    ]);
}

#[test]
fn a_numbered_header_is_skipped_where_it_cannot_be_a_link_and_doubted_elsewhere() {
    assert_links(&[
        ("0,1\na,b\nb,c", "a-b:1 b-c:1"),
        ("0,1,2\na,b,5\nb,c,6", "a-b:5 b-c:6"),
        ("0,1,2\n7,8,5\n8,9,6", "7-8:5 8-9:6"),
        ("0,1,2\n0,2,5.0\n1,2,6.5", "0-2:5 1-2:6.5"),
        ("0,1,2\n0,1,5\n1,2,6", "0-1:5 1-2:6"),
        ("V1,V2\na,b\nb,c", "a-b:1 b-c:1"),
        ("0 1\n1 2", "0-1:1 1-2:1"),
    ]);
    assert_refused(&[("0,1,2\n0,2,4.5\n1,2,6.5", 1, "numbered header")]);
    let file = parse("0,1,2\n0,2,4\n2,3,6");
    assert_eq!(links(&file), "0-1:2 0-2:4 2-3:6");
    assert!(file.remarks()[0].starts_with("line 1: took \"0 1 2\" for a link"));
}

#[test]
fn a_repeated_edge_of_a_strict_graph_is_the_same_edge() {
    assert_links(&[
        ("strict graph { a -- b; b -- a [weight=5] }", "a-b:5"),
        ("strict graph { a -- b [weight=2]; a -- b [weight=5]; a -- b [color=red] }", "a-b:5"),
        ("strict graph { a -- b [weight=5]; edge [weight=2]; a -- b -- c }", "a-b:5 b-c:2"),
        ("strict digraph { a -> b [weight=2]; a -> b [weight=9]; b -> a [weight=7] }", "a-b:7"),
        ("graph { a -- b [key=k, weight=2]; a -- b [key=k, weight=5]; a -- b [key=l, weight=6] }", "a-b:5"),
    ]);
}

#[test]
fn igraphs_nan_is_no_weight() {
    let ways = [
        "graph { 0 -- 1 [weight=NaN]; 1 -- 2 [weight=4] }",
        "graph [ edge [ source 0 target 1 weight NaN ] edge [ source 1 target 2 weight 4 ] ]",
        "<graphml><graph><edge source='0' target='1'><data key='weight'>NaN</data></edge>\
         <edge source='1' target='2' weight='4'/></graph></graphml>",
    ];
    for text in ways {
        assert_links(&[(text, "0-1:1 1-2:4")]);
        assert_eq!(parse(text).remarks(), ["gave the weight 1 to 1 link with none"]);
    }
}

#[test]
fn an_empty_weight_is_refused_only_among_weights() {
    let ways = [
        "from,to,weight\na,b,\nb,c,W",
        "from,to,weight\na,b\nb,c,W",
        "from;weight;to\na;\"\";b\nb;W;c",
        "\na b {'weight': None}\nb c {'weight': W}",
        "\na b\nb c W\nb d W",
        "p sp 3 2\na 1 2\na 2 3 W",
        "graph {\na -- b [weight=\"\"]; b -- c [weight=\"W\"] }",
        "graph [\nedge [ source 1 target 2 weight \"\" ] edge [ source 2 target 3 weight \"W\" ] ]",
        "{\"links\": [\n{\"source\": 1, \"target\": 2, \"weight\": null}, {\"source\": 2, \"target\": 3, \"weight\": \"W\"}]}",
        "<graphml><graph><edge source='a' target='b'>\n<data key='weight'/></edge>\
         <edge source='b' target='c' weight='W'/></graph></graphml>",
    ];
    for text in ways {
        assert_refused(&[(&text.replace('W', "4"), 2, "weight is empty or null")]);
        assert!(parse(&text.replace('W', "")).links().iter().all(|link| link.weight == 1.0), "{text}");
    }
    assert_refused(&[("graph [\nedge [ source 1 target 2 weight [ a 1 ] ] ]", 2, "this weight is a list")]);
}

#[test]
fn gml_takes_htmls_entities_beside_bare_ampersands() {
    let text = "graph [ node [ id 1 label \"K&ouml;ln & AT&T &#8364; &amp;lt; &nosuch;\" ] node [ id 2 ] edge [ source 1 target 2 ] ]";
    assert_links(&[(text, "Köln & AT&T € &lt; &nosuch;-2:1")]);
}

#[test]
fn graphml_is_in_the_encoding_that_it_declares() {
    let cases: [(&str, &[u8], &str); 4] = [
        ("ISO-8859-1", b"K\xf6ln", "Köln"),
        ("windows-1251", b"\xd3\xf4\xe0", "Уфа"),
        ("utf-16", "Köln".as_bytes(), "Köln"),
        ("utf8", "Köln".as_bytes(), "Köln"),
    ];
    for (encoding, bytes, name) in cases {
        let start = format!("<?xml version='1.0' encoding='{encoding}'?><graphml><graph><edge target='b' source='");
        let file = Reader::new().parse(&[start.as_bytes(), bytes, b"'/></graph></graphml>"].concat()).unwrap();
        assert_eq!(links(&file), format!("{name}-b:1"));
    }
}

#[test]
fn a_format_that_is_not_read_is_refused_by_name() {
    let cases = [
        ("adjacency list", "#x.py\n# GMT Mon Jan  1 00:00:00 2024\n# \n0 1\n1 2\n2"),
        ("adjacency list", "0 1 2\n1 2\n2"),
        ("adjacency list", "1 2 3 4\n2 5 6 7\n3 8 9"),
        ("adjacency list", "a,b,c\nb,c\nc,a"),
        ("adjacency list", "0 1 3\n1 0 2\n2 1 3\n3 0 2"),
        ("adjacency list", "1 2 3\n2 1 3\n3 1 2"),
        ("adjacency list", "a: b\nb: c"),
        ("adjacency list", "a -> b, c\nb -> c, d"),
        ("adjacency list", "node,neighbours\n1,\"2,3\"\n2,1\n3,1"),
        ("adjacency list", "0 1\n1 {}\n1 0"),
        ("METIS", "4 4\n2 4\n1 3\n2 4\n1 3"),
        ("adjacency matrix", "1 1 0\n1 1 1\n0 1 1"),
        ("adjacency matrix", "4\n9 2 3 4\n2 9 5 6\n3 5 9 7\n4 6 7 9"),
        ("adjacency matrix", "0,1,2\n0.0,2.0,3.0\n2.0,0.0,4.0\n3.0,4.0,0.0"),
        ("adjacency matrix", ",0,1,2\n0,0,2,3\n1,2,0,4\n2,3,4,0"),
        ("adjacency matrix", "a,0,2,3\nb,2,0,4\nc,3,4,0"),
        ("adjacency matrix", "x y z\ninf 2 3\n2 inf 4\n3 4 inf"),
        ("adjacency matrix", "a,b,c\n0,1,1\n1,0,0\n1,0,0"),
        ("JSON adjacency list", "{\"a\": [\"b\"], \"b\": []}"),
        ("printed matrix", "[[0 1]\n [1 0]]"),
        ("JSON array", "[[1, 2], [2, 3]]"),
        ("LGL", "# a\nb\nc"),
        ("LGL", "# a\nb 1\nc 1"),
        ("LGL", "# 0\n1 2\n2 3\n# 1\n2 1"),
        ("TGF", "1 a\n2 b\n#\n1 2"),
        ("Pajek", "% roads\n*Vertices 2\n1 \"a\""),
        ("Matrix Market", "%%MatrixMarket matrix coordinate pattern symmetric\n2 2 1\n2 1"),
        ("LEDA", "LEDA.GRAPH\nvoid\nvoid"),
        ("UCINET DL", "DL n = 3\nformat = edgelist1\ndata:\n1 2\n2 3"),
        ("GDF", "nodedef>name VARCHAR\na\nedgedef>node1,node2\na,b"),
        ("TSPLIB", "NAME : x\nNODE_COORD_SECTION\n1 2 3\n2 3 4"),
        ("Mermaid", "graph TD\nA --> B"),
        ("YAML", "edges:\n- a b\n- b c"),
        ("graph6", ">>graph6<<Bw"),
        ("gexf", "<gexf/>"),
        ("JSON adjacency list", "{\"nodes\": [], \"adjacency\": []}"),
        ("Cytoscape", "{\"elements\": {}}"),
        ("names hold spaces", "New York Los Angeles {}\nNew York San Jose {}"),
        ("names hold spaces", "Room 1 Room 2\nRoom 2 Room 3"),
    ];
    for (name, text) in cases {
        let error = refusal(text);
        assert!(error.contains(name), "{error}, in:\n{text}");
    }
}

#[test]
fn a_matrix_is_refused_however_many_rows_it_has() {
    let row = |row: usize| (0..600).map(|column| format!("{} ", row.abs_diff(column))).collect::<String>() + "\n";
    assert!(refusal((0..600).map(row).collect::<String>()).contains("adjacency matrix"));
}

#[test]
fn the_extension_of_a_format_that_is_not_read_is_refused_unless_a_format_is_given() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("path.ADJLIST");
    std::fs::write(&path, "a b\n").unwrap();
    assert!(Reader::new().read(&path).unwrap_err().to_string().contains("adjacency list files are not read"));
    assert_eq!(links(&Reader::new().format(Format::EdgeList).read(&path).unwrap()), "a-b:1");
}

#[test]
fn an_edge_list_that_resembles_another_format_is_read() {
    assert_links(&[
        ("# ids\n10 20\n20 35", "10-20:1 20-35:1"),
        ("# core\n1 2\n# rim\n2 3", "1-2:1 2-3:1"),
        ("1 2 3\n2 3 1\n3 1 2", "1-2:3 2-3:1 3-1:2"),
        ("1 2 3\n2 3 4\n3 4 1\n4 1 2", "1-2:3 2-3:4 3-4:1 4-1:2"),
        ("4\n3\n0 1 2\n1 2 3\n2 3 1", "0-1:2 1-2:3 2-3:1"),
        ("1 2 5 99\n2 3 6 99\n3 4 7 99", "1-2:5 2-3:6 3-4:7"),
        ("a b road\nb c rail", "a-b:1 b-c:1"),
        ("source target weight\n1 2 3\n2 1 3\n3 1 2", "1-2:3 3-1:2"),
        ("a --> b\nb → c", "a-b:1 b-c:1"),
    ]);
}
