//! Cuts a stream into items, in bounded memory. They are bytes, as file names are.

use std::io::{self, BufRead, Read};

use anyhow::{Context, bail};

const MARK: &[u8] = "\u{feff}".as_bytes();
const UTF_16_MARKS: [&[u8]; 2] = [b"\xff\xfe", b"\xfe\xff"];

#[derive(Clone)]
pub struct Item {
    /// Counted from 1.
    pub number: u64,
    /// Or why it cannot be an argument.
    pub text: Result<Vec<u8>, String>,
    /// It is an empty line, which is no job. An empty item between two delimiters is one.
    pub is_blank: bool,
}

#[derive(Clone)]
pub struct Cutting {
    /// With none, items are lines, which end in LF or CRLF.
    pub delimiter: Option<Box<[u8]>>,
    /// Whether an item goes on while a quote is open.
    pub is_csv: bool,
    pub max_bytes: usize,
}

pub struct Items<R> {
    input: R,
    name: String,
    cutting: Cutting,
    count: u64,
    /// A line of piped input may be a file's name with a CR in it. In a file or a table, that is an old line end.
    suspects_cr: bool,
}

impl<R: BufRead> Items<R> {
    pub fn new(input: R, name: String, cutting: Cutting, suspects_cr: bool) -> Items<R> {
        Items { input, name, cutting, count: 0, suspects_cr }
    }

    fn read(&mut self) -> anyhow::Result<Option<Item>> {
        let number = self.count + 1;
        let Some((mut bytes, is_cut)) = self.until_delimiter()? else { return Ok(None) };
        let is_line = self.cutting.delimiter.is_none();
        if is_line {
            bytes.pop_if(|last| *last == b'\r');
            if number == 1 {
                self.open(&mut bytes)?;
            }
        }
        let is_blank = is_line && bytes.is_empty() && !is_cut;
        let text = if is_cut || bytes.len() > self.cutting.max_bytes {
            Err(format!("it is longer than the {} bytes that an item can have", self.cutting.max_bytes))
        } else if bytes.contains(&0) {
            Err("it has a NUL byte, which no argument can; if NUL ends each item, give -0".to_owned())
        } else {
            Ok(bytes)
        };
        Ok(Some(Item { number, text, is_blank }))
    }

    /// The next item, and whether it was too long to keep.
    fn until_delimiter(&mut self) -> io::Result<Option<(Vec<u8>, bool)>> {
        let delimiter = self.cutting.delimiter.as_deref().unwrap_or(b"\n");
        let most = self.cutting.max_bytes + delimiter.len() + MARK.len() + 1;
        let (mut bytes, mut is_cut, mut is_quoted) = (Vec::new(), false, false);
        loop {
            let known = bytes.len();
            if (&mut self.input).take(most as u64).read_until(delimiter[delimiter.len() - 1], &mut bytes)? == 0 {
                self.count += 1;
                return Ok((!bytes.is_empty()).then_some((bytes, is_cut)));
            }
            is_quoted ^= self.cutting.is_csv && bytes[known..].iter().filter(|&&byte| byte == b'"').count() % 2 == 1;
            if bytes.ends_with(delimiter) {
                self.count += 1;
                if !is_quoted {
                    bytes.truncate(bytes.len() - delimiter.len());
                    return Ok(Some((bytes, is_cut)));
                }
            }
            if bytes.len() > most {
                bytes.drain(..bytes.len() - delimiter.len());
                is_cut = true;
            }
        }
    }

    /// The first line tells how a file was saved.
    fn open(&self, line: &mut Vec<u8>) -> anyhow::Result<()> {
        if UTF_16_MARKS.iter().any(|mark| line.starts_with(mark)) && line.contains(&0) {
            bail!("it is UTF-16; save it as UTF-8, or pass it through `iconv -f UTF-16 -t UTF-8`");
        } else if self.suspects_cr && line.contains(&b'\r') && !line.contains(&b'\n') {
            bail!(r"its lines end in CR alone; give -d '\r'");
        } else if line.starts_with(MARK) {
            line.drain(..MARK.len());
        }
        Ok(())
    }
}

impl<R: BufRead> Iterator for Items<R> {
    type Item = anyhow::Result<Item>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().with_context(|| format!("cannot read {}", self.name)).transpose()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut(input: &str, delimiter: Option<&str>) -> Vec<Option<String>> {
        let delimiter = delimiter.map(|text| text.as_bytes().into());
        let cutting = Cutting { delimiter, is_csv: false, max_bytes: 4 };
        let items = Items::new(input.as_bytes(), String::new(), cutting, false);
        items.map(|item| item.unwrap().text.ok().map(|text| String::from_utf8(text).unwrap())).collect()
    }

    #[test]
    fn an_item_past_the_limit_takes_no_other_with_it_wherever_its_delimiter_falls() {
        for length in 5..40 {
            let long = "x".repeat(length);
            let expected = [Some("a-b".to_owned()), None, Some("four".to_owned()), None];
            assert_eq!(cut(&format!("a-b<->{long}<->four<->{long}"), Some("<->")), expected, "{length}");
            assert_eq!(cut(&format!("\u{feff}a-b\r\n{long}\r\nfour\r\n{long}"), None), expected, "{length}");
        }
    }
}
