//! Damage never makes a reader panic, or return what the rules forbid.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use rootmesh_lab::files::{Format, ReadError, Reader};

use super::SAMPLES;

const FORMATS: [Format; 7] =
    [Format::GraphMl, Format::Gml, Format::Dot, Format::NodeLink, Format::Csv, Format::EdgeList, Format::Dimacs];
const SHARDS: [&str; 36] = [
    "",
    "\"",
    "'",
    "\\",
    "[",
    "]",
    "{",
    "}",
    "<",
    ">",
    "</",
    "&",
    "&#",
    ";",
    ",",
    "\t",
    " ",
    "\n",
    "\r",
    "#",
    "/*",
    "-",
    "--",
    "+",
    "é",
    "\u{a0}",
    "0",
    "99999999999999999999",
    "nan",
    "sep=",
    "(",
    ")",
    "{'",
    ":",
    "1",
    "# ",
];

fn damage(sample: &str, cuts: &[(Index, usize, &str)], kept: Option<Index>) -> Vec<u8> {
    let mut bytes = sample.as_bytes().to_vec();
    for (place, length, shard) in cuts {
        let start = place.index(bytes.len() + 1);
        bytes.splice(start..bytes.len().min(start + length), shard.bytes());
    }
    bytes.truncate(kept.map_or(usize::MAX, |kept| kept.index(bytes.len() + 1)));
    bytes
}

fn assert_sound(reader: &Reader, bytes: &[u8]) {
    match reader.parse(bytes) {
        // Building a network refuses repeated ids, loops, parallel links and weights that are not finite.
        Ok(file) => assert!(file.largest_component().unwrap().nodes() <= file.ids().len()),
        Err(ReadError::Malformed { line, .. }) => {
            assert!(line <= 1 + bytes.iter().filter(|byte| b"\r\n".contains(byte)).count());
        }
        Err(error) => assert!(matches!(error, ReadError::Empty | ReadError::NoSuchWeight { .. }), "{error}"),
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn a_damaged_file_is_read_soundly_or_refused(
        format in 0..SAMPLES.len(),
        cuts in prop::collection::vec((any::<Index>(), 0..6usize, select(&SHARDS[..])), 0..4),
        kept in prop::option::weighted(0.2, any::<Index>()),
    ) {
        let bytes = damage(SAMPLES[format], &cuts, kept);
        assert_sound(&Reader::new(), &bytes);
        assert_sound(&Reader::new().format(FORMATS[format]).weight("weight"), &bytes);
    }

    #[test]
    fn a_heap_of_shards_is_read_soundly_or_refused(shards in prop::collection::vec(select(&SHARDS[..]), 0..16)) {
        FORMATS.iter().for_each(|&format| assert_sound(&Reader::new().format(format), shards.concat().as_bytes()));
    }
}
