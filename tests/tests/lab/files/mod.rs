mod damaged;
mod formats;
mod other_tools;
mod published;
mod refusals;
mod tables;

use rootmesh_lab::files::{NetworkFile, Reader};

/// One network in each format: the links a-b of weight 2.5 and b-c of weight -1.
const SAMPLES: [&str; 7] = [
    "<?xml version='1.0'?>\n<graphml>\n<key id='d0' for='edge' attr.name='weight'><default>-1</default></key>\n<graph>\n\
     <node id='a'/><node id='b'/><node id='c'/>\n<edge source='a' target='b'><data key='d0'>2.5</data></edge>\n\
     <edge source='b' target='c'/>\n</graph>\n</graphml>\n",
    "# made by hand\nCreator \"me\"\ngraph [\nnode [ id 1 label \"a\" ] node [ id 2 label \"b\" ] node [ id 3 label \"c\" ]\n\
     edge [ source 1 target 2 weight 2.5 ]\nedge [ source 2 target 3 weight -1 graphics [ weight 9 ] ]\n]\n",
    "// made by hand\nstrict graph \"g\" {\nedge [weight=-1]\na:p -- b [weight=\"2.5\", label=<<b>x</b>>];\nb -- {c}\n}\n",
    "{\"nodes\": [{\"id\": \"a\"}, {\"id\": \"b\"}, {\"id\": \"c\"}],\n\"links\": [\n\
     {\"source\": \"a\", \"target\": \"b\", \"weight\": 2.5},\n{\"source\": \"b\", \"target\": \"c\", \"weight\": -1}]}\n",
    "Source,Target,Weight\n\"a\",b,2.5\nb,c,-1\n",
    "# made by hand\na b 2.5\nb c -1\n",
    "c made by hand\np sp 3 2\na 1 2 2.5\na 2 3 -1\n",
];

fn parse(text: &str) -> NetworkFile {
    Reader::new().parse(text.as_bytes()).unwrap_or_else(|error| panic!("{error}, in:\n{text}"))
}

/// The links of a connected file, as in `a-b:2.5 b-c:1`.
fn links(file: &NetworkFile) -> String {
    let network = file.network().unwrap();
    let links = file.links().iter().map(|l| format!("{}-{}:{}", network.name(l.from), network.name(l.to), l.weight));
    links.collect::<Vec<_>>().join(" ")
}

fn refusal(bytes: impl AsRef<[u8]>) -> String {
    let bytes = bytes.as_ref();
    Reader::new().parse(bytes).expect_err(&String::from_utf8_lossy(bytes)).to_string()
}

#[track_caller]
fn assert_refused(cases: &[(&str, usize, &str)]) {
    for (text, line, cause) in cases {
        let error = refusal(text);
        assert!(error.starts_with(&format!("line {line}: ")), "{error}, in:\n{text}");
        assert!(error.contains(cause), "{error}, in:\n{text}");
    }
}

#[track_caller]
fn assert_links(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        assert_eq!(links(&parse(text)), *expected, "in:\n{text}");
    }
}
