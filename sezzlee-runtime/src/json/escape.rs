//! Writing a text as a JSON string.

/// A long text is escaped in pieces. The library reserves six times its input, which an answer would
/// keep until the client takes it.
const PIECE_BYTES: usize = 4096;

/// Below this, the library is as quick for any text.
const SHORT_BYTES: usize = 256;

/// One bit of a `u64` stands for each byte of a block.
const BLOCK_BYTES: usize = u64::BITS as usize;

/// What is copied at once. It may reach beyond the next escape, which then overwrites it.
const STRIDE_BYTES: usize = 16;

/// `text` as a JSON string.
pub(crate) fn quoted(text: &str) -> String {
    json_escape_simd::escape(text)
}

/// Appends `text` as a JSON string.
pub fn push_json_string(out: &mut Vec<u8>, mut text: &str) {
    if text.len() < SHORT_BYTES {
        return json_escape_simd::escape_into(text, out);
    }
    out.reserve(text.len() + text.len() / 4);
    out.push(b'"');
    let mut quoted = Vec::new();
    while !text.is_empty() {
        let (piece, rest) = text.split_at(text.floor_char_boundary(PIECE_BYTES));
        if is_like_compact_json(piece.as_bytes()) {
            push_with_backslashes(out, piece.as_bytes());
        } else {
            quoted.clear();
            json_escape_simd::escape_into(piece, &mut quoted);
            out.extend_from_slice(&quoted[1..quoted.len() - 1]);
        }
        text = rest;
    }
    out.push(b'"');
}

/// The length of `text` as a JSON string.
pub(crate) fn escaped_len(text: &str) -> usize {
    text.bytes().map(escaped_size).sum::<usize>() + "\"\"".len()
}

pub(crate) fn escaped_size(byte: u8) -> usize {
    match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' | 0x08 | 0x0c => 2,
        0..b' ' => 6,
        _ => 1,
    }
}

/// Whether it has many quotes and no control character. The library starts afresh after each escape,
/// and so is quick only where they are few.
fn is_like_compact_json(piece: &[u8]) -> bool {
    const BYTES_PER_QUOTE: usize = 48;

    // Both compile to vector instructions.
    let sample = &piece[..piece.len().min(usize::from(u8::MAX))];
    let quotes = sample.iter().map(|byte| u8::from(*byte == b'"')).fold(0, u8::wrapping_add);
    usize::from(quotes) * BYTES_PER_QUOTE > sample.len()
        && piece.iter().copied().fold(u8::MAX, u8::min) >= b' '
}

/// Escapes a piece that has no control character.
fn push_with_backslashes(out: &mut Vec<u8>, piece: &[u8]) {
    let mut end = out.len();
    out.resize(end + 2 * piece.len() + size_of::<Escaped>(), 0);
    for start in (0..piece.len()).step_by(BLOCK_BYTES) {
        let (rest, mut padded) = (&piece[start..], None);
        let window = rest.first_chunk().unwrap_or_else(|| {
            let padded = padded.insert([b' '; size_of::<PaddedBlock>()]);
            padded[..rest.len()].copy_from_slice(rest);
            padded
        });
        let escaped = out[end..].first_chunk_mut().expect("there is room for every escape");
        end += rest.len().min(BLOCK_BYTES) + escape_block(window, escaped);
    }
    out.truncate(end);
}

/// A block and its escaped form, each with room for a last stride.
type PaddedBlock = [u8; BLOCK_BYTES + STRIDE_BYTES];
type Escaped = [u8; 2 * BLOCK_BYTES + STRIDE_BYTES];

/// Gives the number of backslashes added. The remainders change nothing, but spare the bounds checks.
#[inline(always)]
fn escape_block(window: &PaddedBlock, escaped: &mut Escaped) -> usize {
    let (mut to_escape, mut from, mut added) = (escapes_in(window), 0, 0);
    loop {
        let next = to_escape.trailing_zeros() as usize;
        loop {
            let (source, target) = (from % BLOCK_BYTES, (from + added) % (2 * BLOCK_BYTES));
            escaped[target..][..STRIDE_BYTES].copy_from_slice(&window[source..][..STRIDE_BYTES]);
            from += STRIDE_BYTES;
            if from >= next {
                break;
            }
        }
        if to_escape == 0 {
            return added;
        }
        escaped[(next + added) % (2 * BLOCK_BYTES)] = b'\\';
        (to_escape, from, added) = (to_escape & (to_escape - 1), next, added + 1);
    }
}

/// A bit for each quote and backslash of the block.
#[inline(always)]
fn escapes_in(window: &PaddedBlock) -> u64 {
    /// Multiplying by it moves the lowest bits of a word's bytes into its top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;

    let flags: [u8; BLOCK_BYTES] =
        std::array::from_fn(|index| u8::from(window[index] == b'"' || window[index] == b'\\'));
    let mut bits = 0;
    for (index, word) in flags.as_chunks().0.iter().enumerate() {
        bits |= u64::from_le_bytes(*word).wrapping_mul(GATHER) >> 56 << (8 * index);
    }
    bits
}

#[cfg(test)]
mod tests {
    use super::push_json_string;

    #[test]
    fn any_text_is_escaped_as_serde_json_escapes_it() {
        let mut random = fastrand::Rng::with_seed(1);
        for alphabet in ["\"", "\\\"", "ab\"", "abcdefg:,\"\\é€😀\u{7f}", "abcdefghijklmnopqrstuvw"]
        {
            let letters: Vec<char> = alphabet.chars().collect();
            for length in (250..400).chain([4095, 4096, 4097, 10_000]) {
                let mut text: Vec<char> =
                    (0..length).map(|_| letters[random.usize(..letters.len())]).collect();
                if random.bool() {
                    text.insert(random.usize(..=length), random.char('\0'..' '));
                }
                let (text, mut out) = (String::from_iter(text), b"[".to_vec());
                push_json_string(&mut out, &text);
                assert_eq!(out[1..], serde_json::to_vec(&text).unwrap(), "{text:?}");
            }
        }
    }
}
