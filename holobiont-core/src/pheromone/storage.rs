use core::ops::DerefMut;

use super::Fault;

/// Where numbers are kept: a `heapless::Vec` with no allocator, or a `Vec` with one.
pub trait Storage: Default + DerefMut<Target = [f64]> {
    /// Cuts to `len` numbers, or pads with zeros. On failure nothing changes.
    fn set_length(&mut self, len: usize) -> Result<(), Fault>;
}

/// Room for `N` numbers, with no allocator.
pub type Fixed<const N: usize> = heapless::Vec<f64, N>;

impl<const N: usize> Storage for Fixed<N> {
    #[inline]
    fn set_length(&mut self, len: usize) -> Result<(), Fault> {
        self.resize(len, 0.0).map_err(|_| Fault::Full)
    }
}

#[cfg(feature = "alloc")]
impl Storage for alloc::vec::Vec<f64> {
    #[inline]
    fn set_length(&mut self, len: usize) -> Result<(), Fault> {
        self.resize(len, 0.0);
        Ok(())
    }
}
