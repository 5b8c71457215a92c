//! CSV and edge lists, as people and spreadsheets save them.

use rootmesh_lab::files::{Format, Reader};

use super::{assert_links, links, parse};

#[test]
fn each_way_to_save_a_table_gives_the_same_network() {
    let ways = [
        "a,b,2.5\nb,c,-1",
        "a;b;2,5\nb;c;\u{2212}1",
        "a b 2,5\nb c -1",
        "a|b|2.5\nb|c|-1",
        "a\tb 2.5 # first\n\n  b   c\t-1\n",
        "a -> b 2.5\nb -- c -1",
        "a b {'colour': 'red', 'weight': 2.5}\nb c {'weight': -1}",
        "a,b,{'weight': 2.5, 'colour': 'red'}\nb,c,{'weight': -1}",
        "sep=;\nfrom;to;weight\na;b;2,5\nb;c;-1",
        "Links of the backbone, 2024\n\nSource,Target,Weight\na,b,2.5\nb,c,-1",
        "Backbone links\na b 2.5\nb c -1",
        "Export;;\nRows;2;\nWEIGHT (km) ;Target ID;Note;Source ID\n2,5;b;x;a\n;;;\n-1;c;;b\n",
        "weight,one,other\n2.5,a,b\n-1,b,c",
        "count,destination,origin\n2.5,b,a\n-1,c,b",
        ",u,v,km\n0,a,b,2.5\n1,b,c,-1",
        "Von;Nach;Länge\na;b;2,5\nb;c;-1",
        "\"source\", \"target\", \"weight\",\n\"a\", \" b \", \"2,5\",\n b , c , -1e0 ,\n",
        "source,target,weight\na,b,2.5\n# more, later\nsource,target,weight\nb,c,-1",
        "3 2\na b 2.5\nb c -1",
    ];
    ways.iter().for_each(|text| assert_links(&[(text, "a-b:2.5 b-c:-1")]));
}

#[test]
fn names_keep_their_commas_spaces_and_marks() {
    assert_links(&[
        ("Perth,+AU1 Perth,+AU2 7\nPerth,+AU2 Darwin,+AU3 1", "Perth,+AU1-Perth,+AU2:7 Perth,+AU2-Darwin,+AU3:1"),
        ("New York\tSan Jose\t3", "New York-San Jose:3"),
        ("\"New York\" r#1\nr#1 \"#2\"", "New York-r#1:1 r#1-#2:1"),
        ("from,to\n\"Doe, \"\"J\"\"\",\"x\ny\"", "Doe, \"J\"-x\ny:1"),
        ("from,to\nKöln,St Ives\nKo\u{308}ln,x\nSt\u{a0}Ives,x", "Köln-St Ives:1 Köln-x:1 St Ives-x:1"),
        ("1.0,2.0\n2.000e+00,3E+00", "1-2:1 2-3:1"),
        ("1.0 1.1\n1.1 1.10", "1.0-1.1:1 1.1-1.10:1"),
    ]);
    let rooms = Reader::new().format(Format::Csv).parse(b"Room 1,Room 2\nRoom 2,Room 3").unwrap();
    assert_eq!(links(&rooms), "Room 1-Room 2:1 Room 2-Room 3:1");
}

#[test]
fn a_link_that_looks_like_a_header_is_still_a_link() {
    assert_links(&[
        ("u v\nv w", "u-v:1 v-w:1"),
        ("a b", "a-b:1"),
        ("node1 node2\nnode2 node3", "node1-node2:1 node2-node3:1"),
        ("source x\nx target\nsource target", "source-x:1 x-target:1 source-target:1"),
        ("source target 5", "source-target:5"),
        ("hub 1\n1 2\n2 3", "hub-1:1 1-2:1 2-3:1"),
    ]);
}

#[test]
fn numbered_columns_of_nodes_are_a_header() {
    assert_links(&[("Node 1,Node 2\nx,y\ny,z", "x-y:1 y-z:1")]);
}

#[test]
fn each_guess_is_remarked_on() {
    let cases = [
        ("My network\nfrom,to\na,b", "line 1: skipped 1 line above the links, from \"My network\""),
        ("left right\n1 2\n2 3", "line 1: took the columns \"left\" and \"right\" for the links' ends"),
        ("Bonn Mainz\nMainz BONN.", "took \"Bonn\" and \"BONN.\" for two nodes"),
        ("1 2\n2 １", "took \"1\" and \"１\" for two nodes"),
        ("#REF!,2\n2,3\n3,4", "line 1: skipped 1 line"),
        ("Person,Friend\nx,y\ny,z", "line 1: took \"Person Friend\" for a link; if it is a header"),
        ("4 3\n1 2\n2 3\n1 4", "line 1: took \"4 3\" for a link; if it counts the nodes and links"),
        ("from,to,count\na,b,2", "took the weights from column \"count\""),
        (
            "from,to,type\na,b,Directed",
            "column \"type\" holds text such as \"Directed\", so every link has the weight 1",
        ),
        ("a b {'weight': 2}\nb c {}", "gave the weight 1 to 1 link with none"),
        ("from,to,weight\na,b,", "column \"weight\" is empty"),
        ("a;b;1.250", "line 1: read the point in \"1.250\" as a decimal point"),
    ];
    for (text, expected) in cases {
        let remarks = parse(text).remarks().to_vec();
        assert!(matches!(&remarks[..], [only] if only.starts_with(expected)), "{remarks:?}, in:\n{text}");
    }
}

#[test]
fn the_rest_of_a_column_settles_a_doubtful_comma() {
    assert_links(&[("a b 1,250\nb c 0,5", "a-b:1.25 b-c:0.5"), ("a;b;1,250", "a-b:1.25")]);
}

#[test]
fn a_column_goes_by_its_number_too() {
    assert_eq!(links(&Reader::new().weight("4").parse(b"a b 1 7\nb c 1 8").unwrap()), "a-b:7 b-c:8");
}

#[test]
fn leading_counts_declare_nodes_without_links() {
    assert_eq!(parse("4\n2\n0 1\n1 3\n").ids(), [0, 1, 3, 2]);
}
