//! For the systems on which an idle process keeps asking SQLite for news.

use std::io;
use std::path::PathBuf;

pub(crate) enum Bell {}

impl Bell {
    pub fn new(_log: PathBuf, _ring: impl Fn() + Send + 'static) -> io::Result<Bell> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn arm(&self) -> bool {
        match *self {}
    }
}
