//! The route guard of an API that only its document describes.

use std::collections::{BTreeMap, HashMap};

use axum::http::Uri;
use percent_encoding::percent_decode_str;

use super::template::{Piece, Route};

/// Stands for a value that no path has as a literal.
const ANY_VALUE: &str = "\0";

/// The paths of the API's operations.
pub(super) struct RemotePaths {
    /// Sorted by their templates.
    paths: Vec<(String, RemotePath)>,
    /// Each path under the last of its segments that has no capture, or else under the empty text.
    /// A URI can fit only those under one of its own segments.
    by_literal: HashMap<String, Vec<usize>>,
    most_segments: usize,
}

struct RemotePath {
    segments: Vec<Vec<Piece>>,
    methods: Vec<String>,
}

impl RemotePaths {
    /// Each of `routes` is a method and a path, as in `GET /orders`. The method `*` is any.
    pub(super) fn new(routes: &[String], prefix: &str) -> Self {
        let mut paths = BTreeMap::new();
        for (method, path) in routes.iter().filter_map(|route| route.trim().split_once(' ')) {
            let known =
                paths.entry(format!("{prefix}{}", path.trim())).or_insert_with_key(|path| {
                    RemotePath {
                        segments: segments(&path.to_lowercase())
                            .map(|segment| Route::parse(segment).pieces)
                            .collect(),
                        methods: Vec::new(),
                    }
                });
            // Servers answer `HEAD` with what they have for `GET`.
            known.methods.push(method.to_ascii_uppercase().replace("HEAD", "GET"));
        }
        let paths: Vec<(String, RemotePath)> = paths.into_iter().collect();
        let mut by_literal = HashMap::<String, Vec<usize>>::new();
        for (index, (_, path)) in paths.iter().enumerate() {
            let literal = path.segments.iter().rev().find_map(|pieces| match pieces.as_slice() {
                [Piece::Literal(text)] => Some(text.clone()),
                _ => None,
            });
            by_literal.entry(literal.unwrap_or_default()).or_default().push(index);
        }
        let most_segments = paths.iter().map(|(_, path)| path.segments.len()).max().unwrap_or(0);
        Self { paths, by_literal, most_segments }
    }

    /// Whether no path that shares a method with `template` fits `uri`, unless it would fit
    /// whatever the values.
    ///
    /// A remote server may decode a path before it routes it, ignore case, and pass over empty
    /// segments, so all of that is assumed.
    pub(super) fn leads_to(&self, uri: &Uri, template: &str) -> bool {
        let sent = percent_decode_str(uri.path()).decode_utf8_lossy().to_lowercase();
        let sent: Vec<&str> =
            sent.split(['/', '\\']).filter(|segment| !segment.is_empty()).collect();
        if sent.len() > self.most_segments {
            return true;
        }
        let pieces = Route::parse(&template.to_lowercase()).pieces;
        let general: String = pieces
            .iter()
            .map(|piece| if let Piece::Literal(text) = piece { text.as_str() } else { ANY_VALUE })
            .collect();
        let general: Vec<&str> = segments(&general).collect();
        let fits = |path: &[Vec<Piece>], segments: &[&str]| {
            path.len() == segments.len()
                && path.iter().zip(segments).all(|(pieces, segment)| matches(pieces, segment))
        };
        let own = self.paths.binary_search_by(|(known, _)| known.as_str().cmp(template)).ok();
        let is_own_method = |method: &String| {
            method == "*" || own.is_none_or(|own| self.paths[own].1.methods.contains(method))
        };
        let listed = sent.iter().chain(&[""]).filter_map(|segment| self.by_literal.get(*segment));
        let mut rivals = listed
            .flatten()
            .map(|index| &self.paths[*index].1)
            .filter(|path| fits(&path.segments, &sent) && !fits(&path.segments, &general));
        !rivals.any(|rival| rival.methods.iter().any(is_own_method))
    }
}

fn segments(path: &str) -> impl Iterator<Item = &str> {
    let path = path.split(['?', '#']).next().unwrap_or_default();
    path.split('/').filter(|segment| !segment.is_empty())
}

/// `pieces` begin and end with a literal, and a capture stands between each two.
fn matches(pieces: &[Piece], segment: &str) -> bool {
    if let [Piece::Literal(only)] = pieces {
        return only == segment;
    }
    let literals = pieces.iter().filter_map(|piece| {
        if let Piece::Literal(text) = piece { Some(text.as_str()) } else { None }
    });
    let literals: Vec<&str> = literals.collect();
    let [first, middle @ .., last] = literals.as_slice() else { return false };
    let Some(mut rest) = segment.strip_prefix(first).and_then(|rest| rest.strip_suffix(last))
    else {
        return false;
    };
    for literal in middle {
        let Some((_, after)) = rest.split_once(literal) else { return false };
        rest = after;
    }
    !rest.is_empty()
}
