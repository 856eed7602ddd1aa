//! A token for a forge or a tracker, kept out of logs.

use nightjar_model::text::without_bom;
use secrecy::{ExposeSecret, SecretString};

const MAX_BYTES: usize = 4096;

/// A token. It prints as redacted, cannot be serialised, and is safe in a header.
#[derive(Debug, Clone)]
pub struct Token(SecretString);

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum TokenError {
    #[error("the token is empty")]
    Empty,
    #[error("that is not a token: a token is one word of up to {MAX_BYTES} ASCII characters")]
    Malformed,
}

impl Token {
    /// Takes a token as it is pasted or printed, with space around it.
    pub fn new(text: &str) -> Result<Self, TokenError> {
        match without_bom(text).trim() {
            "" => Err(TokenError::Empty),
            word if word.len() <= MAX_BYTES && word.bytes().all(|byte| byte.is_ascii_graphic()) => {
                Ok(Self(word.into()))
            }
            _ => Err(TokenError::Malformed),
        }
    }

    pub fn expose(&self) -> &str {
        self.0.expose_secret()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_is_one_trimmed_word_and_never_prints() {
        let token = Token::new("\u{feff} canary\r\n").unwrap();
        assert_eq!(token.expose(), "canary");
        assert!(!format!("{token:?}").contains("canary"));
        assert_eq!(Token::new("a\r\nX-Other: b").unwrap_err(), TokenError::Malformed);
        assert_eq!(Token::new("\n").unwrap_err(), TokenError::Empty);
    }
}
