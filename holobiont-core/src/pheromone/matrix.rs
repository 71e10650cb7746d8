use core::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Fault, MAX_TAU, Storage, update, within};

/// The trails of one scale. Each row is a situation, and each column a candidate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Matrix<S> {
    rho: f64,
    rows: usize,
    columns: usize,
    cells: S,
}

impl<S: Storage> Matrix<S> {
    /// A matrix with no rows yet, whose trails evaporate by the share `rho` at each update.
    pub fn new(columns: usize, rho: f64) -> Result<Self, Fault> {
        Ok(Self { rho: within("rho", rho, 1.0)?, rows: 0, columns, cells: S::default() })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The share that evaporates at each update.
    pub fn rho(&self) -> f64 {
        self.rho
    }

    /// Changes the share that evaporates.
    pub fn set_rho(&mut self, rho: f64) -> Result<(), Fault> {
        self.rho = within("rho", rho, 1.0)?;
        Ok(())
    }

    /// The trails of one row.
    #[inline]
    pub fn row(&self, row: usize) -> Result<&[f64], Fault> {
        self.cells.get(self.span(row)?).ok_or(Fault::Shape)
    }

    /// Adds a row with these trails, and returns its position.
    pub fn push_row(&mut self, trails: &[f64]) -> Result<usize, Fault> {
        self.check_row(trails)?;
        self.cells.set_length((self.rows + 1) * self.columns)?;
        self.rows += 1;
        self.set_row(self.rows - 1, trails).map(|()| self.rows - 1)
    }

    /// Replaces the trails of a row.
    pub fn set_row(&mut self, row: usize, trails: &[f64]) -> Result<(), Fault> {
        self.check_row(trails)?;
        self.row_mut(row)?.copy_from_slice(trails);
        Ok(())
    }

    /// Adds a last column, with one trail for each row.
    pub fn push_column(&mut self, trails: &[f64]) -> Result<(), Fault> {
        check_trails(trails, self.rows)?;
        let (old, new) = (self.columns, self.columns + 1);
        self.cells.set_length(self.rows * new)?;
        for (row, &tau) in trails.iter().enumerate().rev() {
            self.cells.copy_within(row * old..(row + 1) * old, row * new);
            self.cells[row * new + old] = tau;
        }
        self.columns = new;
        Ok(())
    }

    /// Removes a column; those after it move down.
    pub fn remove_column(&mut self, column: usize) -> Result<(), Fault> {
        if column >= self.columns {
            return Err(Fault::Shape);
        }
        let mut kept = 0;
        for cell in (0..self.cells.len()).filter(|cell| cell % self.columns != column) {
            self.cells[kept] = self.cells[cell];
            kept += 1;
        }
        self.columns -= 1;
        self.cells.set_length(kept)
    }

    /// Equation 1 on a row: every trail evaporates, and the one in `column` takes the deposit.
    #[inline]
    pub fn reinforce(&mut self, row: usize, column: usize, deposit: f64) -> Result<(), Fault> {
        self.check_deposit(row, column, deposit)?;
        let rho = self.rho;
        for (at, tau) in self.row_mut(row)?.iter_mut().enumerate() {
            *tau = update(*tau, rho, if at == column { deposit } else { 0.0 });
        }
        Ok(())
    }

    /// Refuses a deserialised matrix that does not fit itself. Call it before any other method.
    pub fn validate(&self) -> Result<(), Fault> {
        within("rho", self.rho, 1.0)?;
        check_trails(&self.cells, self.rows.checked_mul(self.columns).ok_or(Fault::Shape)?)
    }

    #[inline]
    pub(super) fn check_deposit(&self, row: usize, column: usize, deposit: f64) -> Result<(), Fault> {
        within("deposit", deposit, MAX_TAU)?;
        if row < self.rows && column < self.columns { Ok(()) } else { Err(Fault::Shape) }
    }

    fn check_row(&self, trails: &[f64]) -> Result<(), Fault> {
        check_trails(trails, self.columns)
    }

    #[inline]
    fn span(&self, row: usize) -> Result<Range<usize>, Fault> {
        if row < self.rows { Ok(row * self.columns..(row + 1) * self.columns) } else { Err(Fault::Shape) }
    }

    #[inline]
    fn row_mut(&mut self, row: usize) -> Result<&mut [f64], Fault> {
        let span = self.span(row)?;
        self.cells.get_mut(span).ok_or(Fault::Shape)
    }
}

fn check_trails(trails: &[f64], expected: usize) -> Result<(), Fault> {
    if trails.len() != expected {
        return Err(Fault::Shape);
    }
    trails.iter().try_for_each(|&tau| within("tau", tau, MAX_TAU).map(drop))
}
