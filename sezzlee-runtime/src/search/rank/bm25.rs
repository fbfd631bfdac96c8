//! The BM25F formula, and the statistics of a set of documents that it needs.

/// BM25's k1: how slowly repeats of a word stop adding to a score.
const SATURATION: f32 = 1.0;
/// BM25's b: how much a word counts for less in a long field.
const LENGTH_PENALTY: f32 = 0.2;

#[derive(Clone, Copy)]
pub(super) enum SearchField {
    /// The name and the title.
    Name,
    /// Keywords and tags.
    Label,
    Description,
    Route,
    ArgumentName,
    ArgumentText,
}

impl SearchField {
    const COUNT: usize = 6;
    /// In the order of the variants.
    const WEIGHTS: [f32; Self::COUNT] = [3.0, 3.0, 1.0, 0.5, 0.5, 0.5];

    /// A stop word in a name or a label was chosen, as in `turn_off`; in prose it is grammar.
    pub(super) fn keeps_stop_words(self) -> bool {
        matches!(self, Self::Name | Self::Label | Self::Route)
    }
}

/// By field: how many words a document has.
pub(super) type Lengths = [u32; SearchField::COUNT];

/// By field: how often a document has a stem. Repeats stop adding to a score long before 255.
pub(super) type Repeats = [u8; SearchField::COUNT];

pub(super) struct Statistics {
    document_count: usize,
    /// Over the documents that have the field, lest a rarely used field always seem long.
    average_lengths: [f32; SearchField::COUNT],
}

impl Statistics {
    pub(super) fn of<'a>(documents: impl Iterator<Item = &'a Lengths>) -> Self {
        let mut document_count = 0;
        let (mut words, mut filled) = ([0_u64; SearchField::COUNT], [0_u64; SearchField::COUNT]);
        for lengths in documents {
            document_count += 1;
            for (field, &length) in lengths.iter().enumerate() {
                words[field] += u64::from(length);
                filled[field] += u64::from(length > 0);
            }
        }
        let average = |field: usize| words[field] as f32 / filled[field].max(1) as f32;
        Self { document_count, average_lengths: std::array::from_fn(average) }
    }

    /// Inverse document frequency, above zero even for a stem that every document has.
    pub(super) fn rarity(&self, documents_with_stem: usize) -> f32 {
        let (all, holding) = (self.document_count as f32, documents_with_stem as f32);
        ((all - holding + 0.5) / (holding + 0.5)).ln_1p()
    }

    /// What a stem of this rarity is worth to a document.
    pub(super) fn score(&self, rarity: f32, repeats: Repeats, lengths: &Lengths) -> f32 {
        let mut frequency = 0.0;
        for (field, count) in repeats.into_iter().enumerate() {
            if count > 0 {
                let length = lengths[field] as f32 / self.average_lengths[field];
                let weight = SearchField::WEIGHTS[field] / (1.0 + LENGTH_PENALTY * (length - 1.0));
                frequency += f32::from(count) * weight;
            }
        }
        rarity * frequency / (frequency + SATURATION)
    }
}
