//! The `Prefer` header of RFC 7240.

use std::time::Duration;

use axum::http::{HeaderMap, HeaderName};

pub static PREFER: HeaderName = HeaderName::from_static("prefer");

/// What we follow of it. Whatever else it says, or says wrongly, is ignored.
#[derive(Debug, Default, PartialEq)]
pub struct Preferences {
    pub respond_async: bool,
    pub wait: Option<Duration>,
}

impl Preferences {
    pub fn of(headers: &HeaderMap) -> Preferences {
        let lists: Vec<_> = headers.get_all(&PREFER).iter().map(|it| String::from_utf8_lossy(it.as_bytes())).collect();
        // What follows a `;` is a parameter of the preference before it.
        let all = lists.iter().flat_map(|list| split(list, ',')).filter_map(|preference| split(preference, ';').next());
        let all: Vec<_> = all.map(|preference| preference.split_once('=').unwrap_or((preference, ""))).collect();
        let first =
            |wanted| all.iter().find(|(name, _)| name.trim().eq_ignore_ascii_case(wanted)).map(|it| unquoted(it.1));
        let seconds = first("wait").filter(|text| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit()));
        Preferences {
            respond_async: first("respond-async").is_some(),
            wait: seconds.map(|seconds| Duration::from_secs(seconds.parse().unwrap_or(u32::MAX).into())),
        }
    }
}

/// At each `separator` outside quotes.
fn split(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let (mut is_quoted, mut is_escaped) = (false, false);
    text.split(move |letter| {
        is_quoted ^= letter == '"' && !is_escaped;
        is_escaped = is_quoted && letter == '\\' && !is_escaped;
        letter == separator && !is_quoted
    })
}

pub fn unquoted(text: &str) -> &str {
    let text = text.trim();
    text.strip_prefix('"').and_then(|inner| inner.strip_suffix('"')).unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_first_of_each_preference_counts_and_no_parameter_or_quoted_text() {
        for (lines, respond_async, wait) in [
            (&["Respond-Async, WAIT = \"7\"; x=1"][..], true, Some(7)),
            (&["wait=1", "wait=2,respond-async"], true, Some(1)),
            (&["wait=soon, wait=2"], false, None),
            (&["wait=+2"], false, None),
            (&["wait=99999999999999999999999"], false, Some(u32::MAX.into())),
            (&["return=minimal; respond-async; wait=3"], false, None),
            (&[r#"note="a\", respond-async, b\\", wait=4"#], false, Some(4)),
        ] {
            let headers = lines.iter().map(|line| (PREFER.clone(), line.parse().unwrap())).collect();
            let expected = Preferences { respond_async, wait: wait.map(Duration::from_secs) };
            assert_eq!(Preferences::of(&headers), expected, "{lines:?}");
        }
    }
}
