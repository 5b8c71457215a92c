//! A message's bytes. Up to two words are held inline, so most messages cost no allocation.
//!
//! The words are gathered in registers and only ever stored whole. A general small vector is filled by `memcpy` and
//! then moved in wider pieces, and a processor stalls on each load that spans several recent stores.

use std::ptr;

const WORD: usize = size_of::<u64>();
const INLINE: usize = 2 * WORD;

#[repr(C)]
pub struct Payload {
    length: usize,
    /// The bytes; or, if there are more than `INLINE`, the first word is the address of a `Box<[u8]>` that this owns.
    words: [u64; 2],
}

impl Payload {
    #[inline(always)]
    pub fn new(bytes: &[u8]) -> Payload {
        let word = |index: usize| {
            let rest = bytes.get(index * WORD..).unwrap_or_default();
            let short = || rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)).to_le();
            rest.first_chunk().map_or_else(short, |&whole| u64::from_ne_bytes(whole))
        };
        let words = match bytes.len() {
            ..=WORD => [word(0), 0],
            length if length <= INLINE => [word(0), word(1)],
            _ => [Box::into_raw(Box::<[u8]>::from(bytes)).expose_provenance() as u64, 0],
        };
        Payload { length: bytes.len(), words }
    }

    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        let start = if self.length <= INLINE { self.words.as_ptr().cast() } else { self.boxed().cast_const() };
        // SAFETY: `new` put that many bytes there, and they last as long as `self`.
        unsafe { std::slice::from_raw_parts(start, self.length) }
    }

    fn boxed(&self) -> *mut u8 {
        ptr::with_exposed_provenance_mut(self.words[0] as usize)
    }
}

impl Drop for Payload {
    #[inline(always)]
    fn drop(&mut self) {
        if self.length > INLINE {
            // SAFETY: `new` made this box, and nothing else owns it.
            drop(unsafe { Box::from_raw(ptr::slice_from_raw_parts_mut(self.boxed(), self.length)) });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Payload;

    #[test]
    fn bytes_of_every_length_come_back() {
        let bytes = Vec::from_iter(200..=255);
        for length in 0..=bytes.len() {
            assert_eq!(Payload::new(&bytes[..length]).bytes(), &bytes[..length]);
        }
    }
}
