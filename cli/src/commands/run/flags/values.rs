//! Reads the values of flags as xargs and GNU parallel spell them.

use std::num::NonZeroUsize;
use std::time::Duration;

/// What `-j 0` stands for: about as many as GNU parallel finds room for under the usual limit on open files.
const MANY_JOBS: usize = 256;

pub fn jobs(text: &str) -> Result<usize, String> {
    jobs_for(text, std::thread::available_parallelism().map_or(1, NonZeroUsize::get))
        .ok_or_else(|| "give a number such as 8, a share of the cores such as 50%, or +2 or -1 to add to them".into())
}

fn jobs_for(text: &str, cores: usize) -> Option<usize> {
    let jobs = if let Some(share) = text.strip_suffix('%') {
        let share = share.parse::<f64>().ok().filter(|share| share.is_finite() && *share >= 0.0)?;
        (cores as f64 * share / 100.0).ceil() as usize
    } else if text.starts_with(['+', '-']) {
        cores.saturating_add_signed(text.parse().ok()?)
    } else {
        Some(text.parse().ok()?).filter(|&jobs| jobs > 0).unwrap_or(MANY_JOBS)
    };
    Some(jobs.max(1))
}

/// A bare number is seconds.
pub fn time(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds
        .or_else(|| humantime::parse_duration(text).ok())
        .ok_or_else(|| "give seconds, such as 0.5, or a time such as 200ms or 5m".into())
}

/// Text with the escapes of `printf`.
pub fn delimiter(text: &str) -> Result<Box<[u8]>, String> {
    let (mut bytes, mut rest) = (Vec::new(), text);
    while let Some((plain, escape)) = rest.split_once('\\').filter(|(_, escape)| !escape.is_empty()) {
        let (byte, after) =
            unescape(escape).ok_or(r"the escapes are \n, \t, \r, \a, \b, \f, \v, \\, \0 to \377 and \xFF")?;
        bytes.extend(plain.bytes().chain([byte]));
        rest = after;
    }
    bytes.extend(rest.bytes());
    if bytes.is_empty() { Err("it is empty; for NUL, write -0".into()) } else { Ok(bytes.into()) }
}

fn unescape(text: &str) -> Option<(u8, &str)> {
    if let Some(at) = text.chars().next().and_then(|letter| "abtnvfr\\".find(letter)) {
        return Some((b"\x07\x08\t\n\x0b\x0c\r\\"[at], &text[1..]));
    }
    let (digits, radix, most) = text.strip_prefix('x').map_or((text, 8, 3), |digits| (digits, 16, 2));
    let (number, rest) = digits.split_at(digits.chars().take(most).take_while(|digit| digit.is_digit(radix)).count());
    Some((u8::from_str_radix(number, radix).ok()?, rest))
}

pub fn header(text: &str) -> Result<(), String> {
    match text {
        ":" | "1" | r".*\n" => Ok(()),
        _ => Err("write `--header :`, which takes the names from the first line".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jobs_are_a_number_a_share_of_the_cores_or_a_difference_from_them() {
        let jobs = ["3", "50%", "200%", "1%", "+2", "-1", "-9", "0"].map(|text| jobs_for(text, 5).unwrap());
        assert_eq!(jobs, [3, 3, 10, 1, 7, 4, 1, MANY_JOBS]);
        assert_eq!(["", "x", "nan%", "-5%", "1.5"].map(|text| jobs_for(text, 5)), [None; 5]);
    }

    #[test]
    fn a_delimiter_has_the_escapes_of_printf() {
        assert_eq!(*delimiter(r"a\n\0\101\x41é\\\").unwrap(), *"a\n\0AAé\\\\".as_bytes());
        assert!(delimiter(r"\q").unwrap_err().contains("the escapes are"));
    }

    #[test]
    fn a_bare_time_is_seconds() {
        assert_eq!(["0.25", "250ms"].map(time), [const { Ok(Duration::from_millis(250)) }; 2]);
    }
}
