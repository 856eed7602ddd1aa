//! Licences, for distributors. A build that is given no public key never asks for one.

use aws_lc_rs::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use chrono::{NaiveDate, NaiveTime, TimeDelta};
use nightjar_model::{
    Timestamp,
    check::{Check, Subject, Verdict},
    start_conditions::StartRefusal,
    text::without_bom,
};
use nightjar_services::keychain::{self, KeychainError};
use nightjar_store::StoreError;
use serde::{Deserialize, Serialize};

use crate::context::{BUILT_IN_KEY, Context};

pub const VARIABLE: &str = "LICENSE_KEY";
const PILOT: TimeDelta = TimeDelta::days(14);
const WARNING: TimeDelta = TimeDelta::days(7);

// A key that is cut short would show only when the pilots have ended.
const _: () = if let Some(key) = BUILT_IN_KEY {
    assert!(matches!(key.len(), 0 | 43), "NIGHTJAR_LICENSE_PUBLIC_KEY must have 43 characters");
};

/// Its key is this as JSON and an Ed25519 signature of that, in base64url and joined by a dot.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct License {
    pub tier: String,
    /// Its last day, in UTC.
    pub expires: NaiveDate,
}

#[derive(Debug, thiserror::Error)]
pub enum LicenseError {
    #[error("this build is free, and needs no licence")]
    NotNeeded,
    #[error(
        "that is no licence key for this build. Copy the whole key, or ask whoever supplied Nightjar"
    )]
    Invalid,
    #[error("that licence ended on {0}. Ask whoever supplied Nightjar for a new one")]
    Expired(NaiveDate),
    #[error("that is no private key. `nightjar license keygen` makes one")]
    PrivateKey,
    #[error("{0}. The licence can also be given in {VARIABLE}")]
    Keychain(#[from] KeychainError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// A new private key, and its public key.
pub fn key_pair() -> Result<[String; 2], LicenseError> {
    let pair = Ed25519KeyPair::generate().map_err(|_| LicenseError::PrivateKey)?;
    let private = pair.to_pkcs8().map_err(|_| LicenseError::PrivateKey)?;
    Ok([private.as_ref(), pair.public_key().as_ref()].map(|key| BASE64.encode(key)))
}

impl License {
    pub fn issue(&self, private_key: &str) -> Result<String, LicenseError> {
        let pair = decode(private_key).and_then(|key| Ed25519KeyPair::from_pkcs8(&key).ok());
        let terms = serde_json::json!(self).to_string();
        let signature = pair.ok_or(LicenseError::PrivateKey)?.sign(terms.as_bytes());
        Ok(format!("{}.{}", BASE64.encode(terms), BASE64.encode(signature)))
    }

    fn verify(key: &str, public_key: &str) -> Option<Self> {
        let (terms, signature) = key.split_once('.')?;
        let terms = decode(terms)?;
        let license_key = UnparsedPublicKey::new(&ED25519, decode(public_key)?);
        license_key.verify(&terms, &decode(signature)?).ok()?;
        serde_json::from_slice(&terms).ok()
    }

    fn end(&self) -> Timestamp {
        self.expires.succ_opt().unwrap_or(self.expires).and_time(NaiveTime::MIN).and_utc()
    }
}

/// Mail programs break long lines.
fn decode(text: &str) -> Option<Vec<u8>> {
    BASE64.decode(without_bom(text).split_whitespace().collect::<String>()).ok()
}

/// As if the build had been given `public_key`.
pub fn require(context: &Context, public_key: &str) {
    context.license_key.get_or_init(|| public_key.into());
}

fn verify_key(context: &Context, key: &str) -> Result<License, LicenseError> {
    let license_key = context.license_key.get().ok_or(LicenseError::NotNeeded)?;
    License::verify(key, license_key).ok_or(LicenseError::Invalid)
}

/// The one in the environment, or else the one in the keychain.
pub async fn current(context: &Context) -> Result<Option<License>, LicenseError> {
    context.license_key.get().ok_or(LicenseError::NotNeeded)?;
    let given = context
        .environment()
        .get_or_from_profile(VARIABLE)
        .map(|it| it.to_string_lossy().into_owned());
    let key = match given.filter(|key| !key.trim().is_empty()) {
        None => keychain::get_license().await?,
        given => given,
    };
    key.map(|key| verify_key(context, &key)).transpose()
}

pub async fn store(context: &Context, key: String) -> Result<License, LicenseError> {
    let license = verify_key(context, &key)?;
    if license.end() <= context.clock.now() {
        return Err(LicenseError::Expired(license.expires));
    }
    keychain::set_license(key).await?;
    Ok(context.store.set_licensed_until(Some(license.end())).map(|()| license)?)
}

/// Begins the pilot, and notes the licence's end for the start conditions, which cannot wait for a keychain.
pub(crate) async fn refresh(context: &Context) -> Result<(), StoreError> {
    let end = match current(context).await {
        Err(LicenseError::NotNeeded) => return Ok(()),
        Ok(license) => license.map(|it| it.end()),
        Err(LicenseError::Keychain(KeychainError::Missing)) => None,
        Err(LicenseError::Keychain(_)) => context.store.entitlement()?.licensed_until,
        Err(error) => {
            tracing::warn!("The licence is not accepted: {error}");
            None
        }
    };
    context.store.begin_pilot(context.clock.now() + PILOT)?;
    context.store.set_licensed_until(end)
}

/// When unattended work stops. `None` in a free build, and before the pilot has begun.
pub fn unattended_until(context: &Context) -> Result<Option<Timestamp>, StoreError> {
    let known = context.license_key.get().map(|_| context.store.entitlement()).transpose()?;
    Ok(known.and_then(|it| it.pilot_until.map(|end| end.max(it.licensed_until.unwrap_or(end)))))
}

/// For the doctor. `None` in a free build, and before the pilot has begun.
pub(crate) async fn check(context: &Context) -> Option<Check> {
    let licensed_until = current(context).await.ok().flatten().map(|it| it.end());
    let end = unattended_until(context).ok()?.max(licensed_until)?;
    let left = end - context.clock.now();
    let day = end.format("%F at %R UTC");
    if left <= TimeDelta::zero() {
        return Some(Subject::License.is(Verdict::Fail, StartRefusal::Unlicensed));
    }
    let verdict = if left < WARNING { Verdict::Warn } else { Verdict::Pass };
    let detail = format!("unattended work stops on {day}. `nightjar license set` takes a key");
    Some(Subject::License.is(verdict, detail))
}

pub(crate) fn refusal(context: &Context) -> Result<Option<StartRefusal>, StoreError> {
    let end = unattended_until(context)?.filter(|end| *end <= context.clock.now());
    Ok(end.map(|_| StartRefusal::Unlicensed))
}
