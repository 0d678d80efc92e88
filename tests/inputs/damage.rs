//! Ways to damage a valid input.

use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};

const PIECES: &str = "0 1 -1 7 255 4294967295 4294967296 9223372036854775807 18446744073709551615 \
    1e308 -1e308 1e-320 NaN inf 0.5 1,234 % , ; . \" ' \\ / | + ~ = - { } [ ] : \n \r \t \0 é \u{feff} \
    null true input output none conv3x3 halfway_ epochs time test loss seed";

/// One change, with the numbers that say where and what.
#[derive(Debug, Clone)]
pub struct Edit(u8, Index, Index);

pub fn edits() -> impl Strategy<Value = Vec<Edit>> {
    let edit = any::<(u8, Index, Index)>().prop_map(|(kind, at, what)| Edit(kind, at, what));
    prop::collection::vec(edit, 1..4)
}

pub fn bytes(valid: impl Into<Vec<u8>>, edits: &[Edit]) -> Vec<u8> {
    let mut bytes = valid.into();
    let pieces = Vec::from_iter(PIECES.split(' ').map(str::as_bytes));
    for Edit(kind, at, what) in edits {
        let (start, piece) = (at.index(bytes.len() + 1), *what.get(&pieces));
        let is_word = |byte: &&u8| byte.is_ascii_alphanumeric() || b"._".contains(byte);
        let word = start - bytes[..start].iter().rev().take_while(is_word).count()
            ..start + bytes[start..].iter().take_while(is_word).count();
        let stretch = start..bytes.len().min(start + what.index(40));
        match kind % 8 {
            0 => bytes.iter_mut().skip(start).take(1).for_each(|it| *it ^= 1 << what.index(8)),
            1 => _ = bytes.splice(start..start, piece.iter().copied()),
            2 => _ = bytes.drain(stretch),
            3 => _ = bytes.splice(start..start, bytes[stretch].to_vec()),
            4 if *kind < 64 => bytes.truncate(start),
            _ => _ = bytes.splice(word, piece.iter().copied()),
        }
    }
    bytes
}

/// Damage that keeps the length, as the offsets in a binary file need.
pub fn overwrite(bytes: &mut [u8], edits: &[Edit]) {
    let words = [f64::INFINITY, f64::NAN, f64::MAX, -1.0, 0.0, f64::from_bits(u64::MAX)];
    for Edit(kind, at, what) in edits {
        let start = at.index(bytes.len());
        if kind % 2 == 0 {
            bytes[start] ^= 1 << what.index(8);
        } else {
            let word = what.get(&words).to_le_bytes();
            bytes[start & !3..].iter_mut().zip(word).for_each(|(byte, new)| *byte = new);
        }
    }
}

/// Damage that leaves JSON, and mostly its types, so that it gets past the reader.
pub fn json(mut root: Value, edits: &[Edit]) -> Value {
    for Edit(kind, at, what) in edits {
        // Long arrays of numbers get no more of the damage than anything else does.
        let (mut node, mut path) = (&mut root, at.index(usize::MAX));
        loop {
            let count = node.as_array().map(Vec::len).or(node.as_object().map(|it| it.len()));
            let Some(count) = count.filter(|&count| count > 0 && path % 7 != 0) else { break };
            let child = path / 7 % count;
            path = (path as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29) as usize;
            node = match node {
                Value::Array(items) => &mut items[child],
                other => other.as_object_mut().unwrap().values_mut().nth(child).unwrap(),
            };
        }
        let wholes = [0, 1, 2, 3, 1_000, 1 << 31, 1 << 40, u64::MAX];
        let floats = [0.0, -1.0, 1e-320, 1e18, 1e308, -1e308];
        match node {
            _ if kind % 16 == 0 => *node = Value::Null,
            Value::Array(items) if kind % 2 == 0 => items.truncate(what.index(items.len() + 1) / 2),
            Value::Array(items) => items.extend(items.first().cloned()),
            Value::Object(fields) => _ = fields.keys().next().cloned().map(|it| fields.remove(&it)),
            Value::Number(number) if number.is_f64() => *node = json!(what.get(&floats)),
            Value::Number(_) | Value::Null => *node = json!(what.get(&wholes)),
            Value::Bool(flag) => *flag = !*flag,
            Value::String(text) => {
                let damaged = bytes(text.clone(), &[Edit(*kind, *what, *at)]);
                *text = String::from_utf8_lossy(&damaged).into();
            }
        }
    }
    root
}
