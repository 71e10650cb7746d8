//! Panics stop here.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::{Code, Error, Result};

/// A value that is never used again once a panic may have left it half changed.
#[derive(Debug)]
pub(crate) struct Guard<T> {
    value: T,
    poison: Option<Error>,
}

impl<T> Guard<T> {
    pub fn new(make: impl FnOnce() -> Result<T>) -> Result<Self> {
        Ok(Self { value: catch(make)??, poison: None })
    }

    pub fn with<R>(&mut self, act: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        if let Some(poison) = &self.poison {
            return Err(poison.clone().at("this object can no longer be used"));
        }
        catch(|| act(&mut self.value)).inspect_err(|fault| self.poison = Some(fault.clone()))?
    }
}

pub(crate) fn catch<R>(act: impl FnOnce() -> R) -> Result<R> {
    catch_unwind(AssertUnwindSafe(act)).map_err(|panic| {
        let owned = panic.downcast_ref::<String>().map(String::as_str);
        let cause = owned.or(panic.downcast_ref::<&str>().copied()).unwrap_or("unknown");
        Error::new(Code::Internal, format!("a fault in Holobiont itself, please report it: {cause}"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_poisons_its_own_handle_and_an_error_does_not() {
        let [mut broken, mut sound] = [1, 2].map(|value| Guard::new(|| Ok(value)).unwrap());
        let fault = broken.with(|_| -> Result<()> { panic!("out of step") }).unwrap_err();
        assert_eq!(fault.code, Code::Internal);
        assert!(broken.with(|value| Ok(*value)).unwrap_err().message.ends_with("out of step"));

        sound.with(|_| Err::<(), _>(Error::new(Code::InvalidValue, "no"))).unwrap_err();
        assert_eq!(sound.with(|value| Ok(*value)), Ok(2));
    }
}
