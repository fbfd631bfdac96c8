//! The sentence model all-MiniLM-L6-v2, run on the CPU in pure Rust.

use std::{
    env,
    error::Error,
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    process,
};

use rten::Model;
use rten_tensor::{NdTensor, prelude::*};
use rten_text::{
    models::{Model as _, WordPiece, WordPieceOptions},
    normalizers::{self, BertOptions, Normalizer},
    pre_tokenizers::{self, PreTokenizer},
};
use sezzlee::BoxError;
use ureq::tls::{RootCerts, TlsConfig};

/// The ONNX export of sentence-transformers/all-MiniLM-L6-v2.
const REPOSITORY: &str = "Xenova/all-MiniLM-L6-v2";
const WEIGHTS: &str = "onnx/model.onnx";
const VOCABULARY: &str = "vocab.txt";
/// The model was trained on short texts, so the rest of a long one is cut.
const MAX_TOKENS: usize = 256;
/// `[CLS]` and `[SEP]`, which open and close every text.
const START_TOKEN: i32 = 101;
const END_TOKEN: i32 = 102;

/// Turns texts into unit vectors of 384 numbers.
pub struct MiniLm {
    model: Model,
    pieces: WordPiece,
}

impl MiniLm {
    /// Reads `onnx/model.onnx` and `vocab.txt` from `folder`. Without one, fetches them
    /// (90 MB) from the model hub into the user's cache folder, once. Blocks.
    pub fn load(folder: Option<&Path>) -> Result<Self, BoxError> {
        let folder = match folder {
            Some(folder) => folder.to_owned(),
            None => download()?,
        };
        let unreadable = |file, error: &dyn Error| {
            format!("cannot load {}: {error}", folder.join(file).display())
        };
        let model =
            Model::load_file(folder.join(WEIGHTS)).map_err(|error| unreadable(WEIGHTS, &error))?;
        let vocabulary = fs::read_to_string(folder.join(VOCABULARY))
            .map_err(|error| unreadable(VOCABULARY, &error))?;
        let ids = vocabulary.lines().map(str::to_owned).zip(0..).collect();
        let pieces = WordPiece::from_vocab(ids, WordPieceOptions::default());
        Ok(Self { model, pieces })
    }

    /// One vector for each text, in order. Blocks.
    pub fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, BoxError> {
        texts.iter().map(|text| self.embed_one(text)).collect()
    }

    fn embed_one(&self, text: &str) -> Result<Vec<f32>, BoxError> {
        let ids = self.token_ids(text)?;
        let shape = [1, ids.len()];
        let input = |name, values: NdTensor<i32, 2>| {
            self.model.node_id(name).map(|node| (node, values.into()))
        };
        let inputs = vec![
            input("input_ids", NdTensor::from_data(shape, ids))?,
            input("attention_mask", NdTensor::full(shape, 1))?,
            input("token_type_ids", NdTensor::zeros(shape))?,
        ];
        let output = self.model.node_id("last_hidden_state")?;
        let [states] = self.model.run_n(inputs, [output], None)?;
        let states: NdTensor<f32, 3> = states.try_into()?;

        // Once normalised, the sum over the tokens equals their mean.
        let sums: Vec<f32> = states.lanes(1).map(|lane| lane.sum()).collect();
        let length = sums.iter().map(|sum| sum * sum).sum::<f32>().sqrt();
        Ok(sums.iter().map(|sum| sum / length).collect())
    }

    /// The steps of `rten_text::Tokenizer`, which itself cannot be shared between threads.
    fn token_ids(&self, text: &str) -> Result<Vec<i32>, BoxError> {
        let normalizer =
            normalizers::Bert::new(BertOptions { lowercase: true, strip_accents: true });
        let (text, _offsets) = normalizer.normalize(text)?;
        let mut ids = vec![START_TOKEN];
        for word in pre_tokenizers::Bert::new().pre_tokenize(&text)? {
            self.pieces.encode_with_offsets(word, &mut |_, id| ids.push(id as i32))?;
        }
        ids.truncate(MAX_TOKENS - 1);
        ids.push(END_TOKEN);
        Ok(ids)
    }
}

/// Fetches the files that the cache folder lacks, and returns that folder.
fn download() -> Result<PathBuf, BoxError> {
    let home = env::home_dir().ok_or("no home folder to keep the model in; name a folder")?;
    let folder = home.join(".cache/sezzlee").join(REPOSITORY);
    let hub = env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".to_owned());
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
    let agent = ureq::config::Config::builder().tls_config(tls).build().new_agent();

    fs::create_dir_all(folder.join("onnx"))?;
    for file in [VOCABULARY, WEIGHTS] {
        let path = folder.join(file);
        if path.exists() {
            continue;
        }
        let url = format!("{hub}/{REPOSITORY}/resolve/main/{file}");
        let response =
            agent.get(&url).call().map_err(|error| format!("cannot fetch {url}: {error}"))?;
        // A download that breaks off must not pass for the whole file next time.
        let partial = path.with_extension(format!("{}.partial", process::id()));
        let mut body = response.into_body().into_reader();
        io::copy(&mut body, &mut File::create(&partial)?)?;
        fs::rename(partial, path)?;
    }
    Ok(folder)
}
