//! Parquet's hybrid of runs and bit-packing, in which levels and dictionary indices are written.

/// Runs are looked for in blocks of this many values, which compare without a branch. zstd finds the shorter ones.
const BLOCK: usize = 64;

/// Appends `values`, each of which fits in `WIDTH` bits. `WIDTH` is 1, 2 or a whole number of bytes.
pub(super) fn append<const WIDTH: usize, T: Copy + Eq + Into<u32>>(values: &[T], out: &mut Vec<u8>) {
    let only_value = |block: &[T]| block.iter().fold(true, |all, value| all & (*value == block[0])).then(|| block[0]);
    let mut blocks = values.chunks(BLOCK).map(only_value).peekable();
    let mut rest = values;
    while let Some(kind) = blocks.next() {
        let count = 1 + std::iter::from_fn(|| blocks.next_if_eq(&kind)).count();
        let (taken, after) = rest.split_at(rest.len().min(count * BLOCK));
        match kind {
            Some(value) => {
                varint(taken.len() << 1, out);
                out.extend_from_slice(&value.into().to_le_bytes()[..WIDTH.div_ceil(8)]);
            }
            None => pack::<WIDTH, T>(taken, out),
        }
        rest = after;
    }
}

/// Values are packed in groups of eight. Only the last of a page can be short, and is padded with zeros.
fn pack<const WIDTH: usize, T: Copy + Into<u32>>(values: &[T], out: &mut Vec<u8>) {
    let groups = values.len().div_ceil(8);
    varint(groups << 1 | 1, out);
    let start = out.len();
    out.resize(start + groups * WIDTH, 0);
    if WIDTH >= 8 {
        for (bytes, value) in out[start..].chunks_exact_mut(WIDTH.div_ceil(8)).zip(values) {
            bytes.copy_from_slice(&(*value).into().to_le_bytes()[..WIDTH / 8]);
        }
    } else {
        let bits = |group: &[T]| group.iter().rev().fold(0, |bits, value| bits << WIDTH | (*value).into());
        let (whole, last) = values.as_chunks::<8>();
        let groups = whole.iter().map(|group| bits(group)).chain([bits(last)]);
        for (bytes, bits) in out[start..].chunks_exact_mut(WIDTH).zip(groups) {
            bytes.copy_from_slice(&bits.to_le_bytes()[..WIDTH]);
        }
    }
}

fn varint(mut value: usize, out: &mut Vec<u8>) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}
