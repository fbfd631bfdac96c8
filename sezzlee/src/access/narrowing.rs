//! What the query of an endpoint's URL takes away from a connection. It can add nothing.

use sezzlee_runtime::{Tool, support::excerpt};

/// Each tool is compared with each tag, on every list.
const MAX_TAGS: usize = 64;

/// Every condition of the query holds at once, so a further parameter never undoes an earlier one.
#[derive(Debug, Default)]
pub(crate) struct Narrowing {
    is_read_only: bool,
    /// A tool needs one tag of each list.
    tag_lists: Vec<Vec<String>>,
    pub(super) max_result_bytes: Option<usize>,
}

#[derive(Clone, Copy)]
enum UrlParameter {
    ReadOnly,
    Tags,
    MaxResultBytes,
}

impl Narrowing {
    /// Other parameters are the app's own, and are left alone.
    pub(crate) fn of_query(query: &str) -> Result<Self, String> {
        let mut narrowing = Self::default();
        for (name, value) in form_urlencoded::parse(query.as_bytes()) {
            if let Some(parameter) = UrlParameter::within(&value) {
                return Err(format!(
                    "The URL has `{}` inside the value of `{}`. Put `&` between parameters.",
                    parameter.name(),
                    excerpt(&name)
                ));
            }
            let letters = letters_of(&name);
            if let Some(parameter) = UrlParameter::spelled(&letters) {
                narrowing.add(parameter, &value).map_err(|expected| {
                    let (name, value) = (parameter.name(), excerpt(&value));
                    format!("The URL's `{name}` is {value:?}, but must be {expected}.")
                })?;
            } else if let Some(parameter) = UrlParameter::resembling(&letters) {
                return Err(format!(
                    "The URL's `{}` would have no effect. Did you mean `{}`?",
                    excerpt(&name),
                    parameter.name()
                ));
            }
        }
        Ok(narrowing)
    }

    /// Fails with what the value should have been.
    fn add(&mut self, parameter: UrlParameter, value: &str) -> Result<(), String> {
        match parameter {
            UrlParameter::ReadOnly => match value.to_ascii_lowercase().as_str() {
                "true" | "1" => self.is_read_only = true,
                "false" | "0" => {}
                _ => return Err("true or false".into()),
            },
            UrlParameter::Tags => {
                let room = MAX_TAGS - self.tag_lists.iter().map(Vec::len).sum::<usize>();
                let tags = value.split(',').take(room + 1);
                let tags: Vec<_> = tags.map(|tag| tag.trim().to_owned()).collect();
                if tags.len() > room || tags.iter().any(String::is_empty) {
                    return Err(format!("1 to {MAX_TAGS} tags with commas between them"));
                }
                self.tag_lists.push(tags);
            }
            UrlParameter::MaxResultBytes => {
                let Ok(bytes @ 1..) = value.parse::<usize>() else {
                    return Err("a whole number above zero".into());
                };
                self.max_result_bytes = Some(bytes.min(self.max_result_bytes.unwrap_or(bytes)));
            }
        }
        Ok(())
    }

    pub(super) fn may_hide(&self) -> bool {
        self.is_read_only || !self.tag_lists.is_empty()
    }

    /// A tool without the hint counts as one that writes.
    pub(super) fn keeps(&self, tool: &Tool) -> bool {
        if self.is_read_only && tool.hints().read_only != Some(true) {
            return false;
        }
        self.tag_lists.iter().all(|tags| tags.iter().any(|tag| tool.has_tag(tag)))
    }

    /// `url`, narrowed in the same way.
    #[cfg(feature = "a2a")]
    pub(crate) fn applied_to(&self, url: String) -> String {
        let mut query = form_urlencoded::Serializer::new(String::new());
        if self.is_read_only {
            query.append_pair(UrlParameter::ReadOnly.name(), "true");
        }
        for tags in &self.tag_lists {
            query.append_pair(UrlParameter::Tags.name(), &tags.join(","));
        }
        if let Some(bytes) = self.max_result_bytes {
            query.append_pair(UrlParameter::MaxResultBytes.name(), &bytes.to_string());
        }
        match query.finish() {
            query if query.is_empty() => url,
            query if url.contains('?') => format!("{url}&{query}"),
            query => format!("{url}?{query}"),
        }
    }
}

impl UrlParameter {
    const ALL: [Self; 3] = [Self::ReadOnly, Self::Tags, Self::MaxResultBytes];

    fn name(self) -> &'static str {
        match self {
            Self::ReadOnly => "read_only",
            Self::Tags => "tags",
            Self::MaxResultBytes => "max_result_bytes",
        }
    }

    fn letters(self) -> &'static str {
        match self {
            Self::ReadOnly => "readonly",
            Self::Tags => "tags",
            Self::MaxResultBytes => "maxresultbytes",
        }
    }

    fn spelled(letters: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|parameter| parameter.letters() == letters)
    }

    /// Whoever mistypes `read_only` believes that writes are off, so a near miss is refused.
    fn resembling(letters: &str) -> Option<Self> {
        const TYPOS: usize = 2;
        Self::ALL.into_iter().find(|parameter| match parameter {
            // Too many honest names are near a word this short. The last is what `&amp;` leaves.
            Self::Tags => {
                let unnumbered = letters.trim_end_matches(|letter: char| letter.is_ascii_digit());
                matches!(unnumbered, "tag" | "tags" | "amptags")
            }
            _ => {
                let own = parameter.letters();
                let has_its_length = letters.len().abs_diff(own.len()) <= TYPOS;
                letters.contains(own)
                    || has_its_length && strsim::osa_distance(letters, own) <= TYPOS
            }
        })
    }

    /// A parameter that a wrong separator has made part of a value, as in `?key=1?read_only=true`.
    fn within(value: &str) -> Option<Self> {
        let mut rest = value.split(['?', ';', '&', ',', ' ']).skip(1);
        rest.find_map(|pair| Self::spelled(&letters_of(pair.split_once('=')?.0)))
    }
}

/// What `read_only`, `read-only` and `readOnly` have in common.
fn letters_of(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
