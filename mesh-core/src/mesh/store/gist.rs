//! What the errors of one cause have in common.

use crate::mesh::error::JobError;

const LONGEST_LINE: usize = 100;
/// A number after one of these tells causes apart.
const TELLING: [&str; 5] = ["status", "signal", "code", "error", "http"];

/// The first and the last line of the error, since a trace of calls ends with its cause, with `#` for numbers and ids.
pub(super) fn gist(error: &JobError) -> String {
    let text = error.to_string();
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let ends: Vec<String> = lines.next().into_iter().chain(lines.next_back()).map(without_numbers).collect();
    if ends.is_empty() { "(no message)".to_owned() } else { ends.join(" … ") }
}

fn without_numbers(line: &str) -> String {
    let is_between = |letter: char| !letter.is_ascii_alphanumeric() && letter != '-';
    let (mut plain, mut before) = (String::new(), "");
    for piece in line.split_inclusive(is_between).take(2 * LONGEST_LINE) {
        let word = piece.trim_end_matches(is_between);
        let is_id = word.contains(|letter: char| letter.is_ascii_digit())
            && word.chars().all(|letter| letter.is_ascii_hexdigit() || letter == '-');
        if word.len() <= 3 && TELLING.iter().any(|telling| telling.eq_ignore_ascii_case(before)) {
            plain += piece;
        } else if is_id {
            plain.extend(["#", &piece[word.len()..]]);
        } else {
            for letter in piece.chars().map(|letter| if letter.is_ascii_digit() { '#' } else { letter }) {
                if letter != '#' || !plain.ends_with('#') {
                    plain.push(if letter.is_control() { ' ' } else { letter });
                }
            }
        }
        before = if word.is_empty() { before } else { word };
    }
    plain.chars().take(LONGEST_LINE).collect::<String>().trim().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_ids_go_but_a_status_stays() {
        for (message, expected) in [
            ("no user 17 in img042.png", "no user # in img#.png"),
            ("order 0190c5d2-7b1e-7c3a-beef-3f2a9d4e5b6c: HTTP 503", "order #: HTTP 503"),
            (
                "exited with status 2\n  File \"a.py\", line 3\nKeyError: 'é'\n\n",
                "exited with status 2 … KeyError: 'é'",
            ),
            (" \n", "(no message)"),
        ] {
            assert_eq!(gist(&JobError::failed(message)), expected);
        }
    }

    #[test]
    fn a_long_error_has_a_short_gist() {
        assert_eq!(gist(&JobError::failed("é".repeat(10_000))), "é".repeat(LONGEST_LINE));
    }
}
