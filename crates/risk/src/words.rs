//! Splits identifiers and prose into lower-case words.

use std::borrow::Cow;

/// The words of an identifier in any convention: `getHTTPStatus`, `repo.delete-tag` or `API_KEY`.
pub(crate) fn identifier_words(identifier: &str) -> Vec<String> {
    let mut words = Vec::new();
    for part in identifier.split(|character: char| !character.is_alphanumeric()) {
        if is_plain_word(part) {
            words.push(part.to_owned());
            continue;
        }
        let letters: Vec<char> = part.chars().collect();
        let mut start = 0;
        for at in 1..=letters.len() {
            if at == letters.len() || starts_word(&letters, at) {
                words.push(fold(&String::from_iter(&letters[start..at])));
                start = at;
            }
        }
    }
    words
}

/// The words of an identifier, joined by `_`.
pub(crate) fn snake_case(identifier: &str) -> Cow<'_, str> {
    if identifier.split('_').all(is_plain_word) {
        identifier.into()
    } else {
        identifier_words(identifier).join("_").into()
    }
}

/// Most keys of most calls are, and need no splitting or folding.
fn is_plain_word(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
}

fn starts_word(letters: &[char], at: usize) -> bool {
    let (before, here) = (letters[at - 1], letters[at]);
    // The `S` of `HTTPStatus` starts a word; the `L` of `URLs` does not.
    let ends_acronym = || match &letters[at + 1..] {
        ['s'] => false,
        ['s', next, ..] => next.is_lowercase(),
        rest => rest.first().is_some_and(|next| next.is_lowercase()),
    };
    here.is_uppercase() && (!before.is_uppercase() || ends_acronym())
}

/// The words of prose. An apostrophe joins (`doesn't` is `doesnt`), and so does a change of case (`MySQL`).
pub(crate) fn prose_words(prose: &str) -> Vec<String> {
    let is_apostrophe = |character| matches!(character, '\'' | '’');
    let parts = prose.split(|character: char| !character.is_alphanumeric() && !is_apostrophe(character));
    parts.map(|part| fold(&part.replace(is_apostrophe, ""))).filter(|word| !word.is_empty()).collect()
}

/// The sentences and lines of prose, without their closing marks.
pub(crate) fn sentences(prose: &str) -> impl Iterator<Item = &str> {
    let pieces =
        prose.split(['\n', '。', '！', '；']).flat_map(|line| line.split(". ")).flat_map(|part| part.split("! "));
    pieces.map(|piece| piece.trim().trim_end_matches('.')).filter(|piece| piece.contains(char::is_alphabetic))
}

/// Lower case, without accents.
pub(crate) fn fold(word: &str) -> String {
    if word.is_ascii() {
        return word.to_ascii_lowercase();
    }
    let plain = |letter| match letter {
        'à'..='å' => 'a',
        'ç' => 'c',
        'è'..='ë' => 'e',
        'ì'..='ï' => 'i',
        'ñ' => 'n',
        'ò'..='ö' => 'o',
        'ù'..='ü' => 'u',
        'ё' => 'е',
        other => other,
    };
    word.chars().flat_map(char::to_lowercase).map(plain).collect()
}

/// `word` itself, then whatever it could be the plural (or third person) of.
pub(crate) fn singulars(word: &str) -> impl Iterator<Item = Cow<'_, str>> {
    let after_hiss = |stem: &&str| stem.ends_with(['s', 'x', 'z', 'h', 'o']);
    let cut = [Some(word), word.strip_suffix('s'), word.strip_suffix("es").filter(after_hiss)];
    cut.into_iter().flatten().map(Cow::Borrowed).chain(word.strip_suffix("ies").map(|stem| format!("{stem}y").into()))
}

#[cfg(test)]
mod tests {
    use super::{identifier_words, snake_case};

    #[test]
    fn splits_every_convention() {
        for (identifier, words) in [
            ("getHTTPStatus", "get http status"),
            ("repo.delete-tag", "repo delete tag"),
            ("k8s__apply_manifest", "k8s apply manifest"),
            ("listURLs", "list urls"),
            ("getIDsByName", "get ids by name"),
            ("s3DeleteObject", "s3 delete object"),
            ("API_KEY", "api key"),
            ("repo_path", "repo path"),
            ("_to", "to"),
            ("__", ""),
        ] {
            assert_eq!(identifier_words(identifier).join(" "), words);
            assert_eq!(snake_case(identifier), words.replace(' ', "_"));
        }
    }
}
