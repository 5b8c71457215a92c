//! The size of a message in its canonical bytes.
//!
//! The runners measure every message. Postcard can count too, but it writes out each integer to do so, in a loop whose
//! branch the CPU cannot foresee. This finds the same length from the integer's highest bit.

use postcard::Error;
use serde::ser::{self, Serialize, Serializer};

type Counted = Result<(), Error>;

/// The length of `postcard::to_stdvec(value)`.
#[inline(always)]
pub(super) fn size_of_encoding(value: &impl Serialize) -> Result<usize, Error> {
    let mut counter = Counter(0);
    value.serialize(&mut counter).map(|()| counter.0)
}

struct Counter(usize);

impl Counter {
    #[inline(always)]
    fn add(&mut self, bytes: usize) -> Counted {
        self.0 += bytes;
        Ok(())
    }

    /// Each byte holds seven bits.
    #[inline(always)]
    fn varint(&mut self, highest_bit: u32) -> Counted {
        self.add(usize::from(highest_bit as u8 / 7) + 1)
    }

    #[inline(always)]
    fn unsigned(&mut self, value: u64) -> Counted {
        self.varint((value | 1).ilog2())
    }

    #[inline(always)]
    fn opened(&mut self, number: Option<usize>) -> Result<&mut Self, Error> {
        self.unsigned(number.ok_or(Error::SerializeSeqLengthUnknown)? as u64).map(|()| self)
    }
}

/// Each line is a method of a serde trait.
macro_rules! count {
    ($($name:ident $(<$T:ident>)? ($own:ident $(, $argument:tt: $type:ty)*) -> $result:ty = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name $(<$T: Serialize + ?Sized>)? ($own $(, $argument: $type)*) -> Result<$result, Error> {
            $body
        }
    )*};
}

type Name = &'static str;

impl Serializer for &mut Counter {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    fn is_human_readable(&self) -> bool {
        false
    }

    count! {
        serialize_bool(self, _: bool) -> () = self.add(1);
        serialize_u8(self, _: u8) -> () = self.add(1);
        serialize_u16(self, value: u16) -> () = self.unsigned(value.into());
        serialize_u32(self, value: u32) -> () = self.unsigned(value.into());
        serialize_u64(self, value: u64) -> () = self.unsigned(value);
        serialize_u128(self, value: u128) -> () = self.varint((value | 1).ilog2());
        serialize_i8(self, _: i8) -> () = self.add(1);
        serialize_i16(self, value: i16) -> () = self.serialize_i64(value.into());
        serialize_i32(self, value: i32) -> () = self.serialize_i64(value.into());
        serialize_i64(self, value: i64) -> () = self.unsigned((value << 1 ^ value >> 63) as u64);
        serialize_i128(self, value: i128) -> () = self.serialize_u128((value << 1 ^ value >> 127) as u128);
        serialize_f32(self, _: f32) -> () = self.add(4);
        serialize_f64(self, _: f64) -> () = self.add(8);
        serialize_char(self, value: char) -> () = self.add(1 + value.len_utf8());
        serialize_str(self, text: &str) -> () = self.serialize_bytes(text.as_bytes());
        serialize_bytes(self, bytes: &[u8]) -> () = self.opened(Some(bytes.len()))?.add(bytes.len());
        serialize_none(self) -> () = self.add(1);
        serialize_some<T>(self, value: &T) -> () = value.serialize(self.opened(Some(1))?);
        serialize_unit(self) -> () = Ok(());
        serialize_unit_struct(self, _: Name) -> () = Ok(());
        serialize_unit_variant(self, _: Name, index: u32, _: Name) -> () = self.unsigned(index.into());
        serialize_newtype_struct<T>(self, _: Name, value: &T) -> () = value.serialize(self);
        serialize_newtype_variant<T>(self, _: Name, index: u32, _: Name, value: &T) -> () =
            value.serialize(self.opened(Some(index as usize))?);
        serialize_seq(self, length: Option<usize>) -> Self = self.opened(length);
        serialize_map(self, length: Option<usize>) -> Self = self.opened(length);
        serialize_tuple(self, _: usize) -> Self = Ok(self);
        serialize_tuple_struct(self, _: Name, _: usize) -> Self = Ok(self);
        serialize_struct(self, _: Name, _: usize) -> Self = Ok(self);
        serialize_tuple_variant(self, _: Name, index: u32, _: Name, _: usize) -> Self =
            self.opened(Some(index as usize));
        serialize_struct_variant(self, _: Name, index: u32, _: Name, _: usize) -> Self =
            self.opened(Some(index as usize));
    }
}

/// A compound value is its parts, with nothing between them.
macro_rules! count_parts {
    ($($compound:ident: $($method:ident($($name:ty)?)),+;)*) => {$(
        impl ser::$compound for &mut Counter {
            type Ok = ();
            type Error = Error;

            $(#[inline(always)]
            fn $method<T: Serialize + ?Sized>(&mut self, $(_: $name,)? part: &T) -> Counted {
                part.serialize(&mut **self)
            })+

            #[inline(always)]
            fn end(self) -> Counted {
                Ok(())
            }
        }
    )*};
}

count_parts! {
    SerializeSeq: serialize_element();
    SerializeTuple: serialize_element();
    SerializeTupleStruct: serialize_field();
    SerializeTupleVariant: serialize_field();
    SerializeMap: serialize_key(), serialize_value();
    SerializeStruct: serialize_field(Name);
    SerializeStructVariant: serialize_field(Name);
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;
    use std::net::Ipv4Addr;

    use super::*;

    #[track_caller]
    fn agrees(value: impl Serialize) {
        assert_eq!(size_of_encoding(&value), postcard::to_stdvec(&value).map(|bytes| bytes.len()));
    }

    #[test]
    fn integers_of_every_length_are_as_long_as_postcard_writes_them() {
        for value in (0..128).flat_map(|bit| [1u128 << bit, (1 << bit) - 1, !0 << bit, !(1 << bit)]) {
            agrees(value);
            agrees(value as i128);
            agrees(value as u64);
            agrees(value as i64);
            agrees((value as u32, value as i32));
            agrees((value as u16, value as i16, value as u8, value as i8));
        }
    }

    #[test]
    fn so_is_every_other_type_of_serde() {
        #[derive(serde::Serialize)]
        struct Parts(Unit, Wrapped, Named);
        #[derive(serde::Serialize)]
        struct Unit;
        #[derive(serde::Serialize)]
        struct Wrapped(u32);
        #[derive(serde::Serialize)]
        struct Named {
            is: bool,
        }
        #[derive(serde::Serialize)]
        enum Variant {
            Unit,
            Wrapped(f32),
            Tuple(f64, char),
            Named { text: String },
        }
        agrees(Parts(Unit, Wrapped(300), Named { is: true }));
        agrees([
            Variant::Unit,
            Variant::Wrapped(1.0),
            Variant::Tuple(2.0, '€'),
            Variant::Named { text: "é".repeat(99) },
        ]);
        agrees((None::<u8>, Some(70_000), (), vec![300; 200], BTreeMap::from([(1000, "a")])));
        agrees((Ipv4Addr::LOCALHOST, c"bytes", format_args!("{:200}", 1)));
    }
}
