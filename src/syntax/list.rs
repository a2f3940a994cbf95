//! Runs of nodes in a flat arena, which trees use in place of a vector for each node.

use std::marker::PhantomData;

/// Consecutive elements of an [`Arena`].
#[derive(Debug, PartialEq, Eq)]
pub struct List<T> {
    start: u32,
    len: u32,
    element: PhantomData<T>,
}

impl<T> List<T> {
    pub const EMPTY: List<T> = List { start: 0, len: 0, element: PhantomData };

    pub fn len(self) -> usize {
        self.len as usize
    }

    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    fn range(self) -> std::ops::Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}

impl<T> Clone for List<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for List<T> {}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self::EMPTY
    }
}

/// Holds lists. They are built on a stack, so that the elements of one can hold others that are built meanwhile.
#[derive(Clone, Debug)]
pub struct Arena<T> {
    finished: Vec<T>,
    open: Vec<T>,
}

/// The start of a list that is being built.
#[derive(Clone, Copy)]
pub struct Mark(usize);

impl<T> Arena<T> {
    pub fn with_capacity(elements: usize) -> Arena<T> {
        Arena { finished: Vec::with_capacity(elements), open: Vec::new() }
    }

    pub fn begin(&self) -> Mark {
        Mark(self.open.len())
    }

    pub fn push(&mut self, element: T) {
        self.open.push(element);
    }

    /// The elements pushed since the mark.
    pub fn since(&mut self, mark: Mark) -> &mut [T] {
        &mut self.open[mark.0..]
    }

    /// Makes a list of the elements pushed since the mark.
    pub fn finish(&mut self, mark: Mark) -> List<T> {
        let (start, len) = (self.finished.len() as u32, (self.open.len() - mark.0) as u32);
        match len {
            0 => {}
            1 => self.finished.extend(self.open.pop()),
            _ => self.finished.extend(self.open.drain(mark.0..)),
        }
        List { start, len, element: PhantomData }
    }

    /// Makes a list of the elements.
    pub fn collect(&mut self, elements: impl IntoIterator<Item = T>) -> List<T> {
        let mark = self.begin();
        self.open.extend(elements);
        self.finish(mark)
    }

    /// The elements of every finished list.
    pub fn all(&self) -> &[T] {
        &self.finished
    }
}

impl<T> Default for Arena<T> {
    fn default() -> Self {
        Arena { finished: Vec::new(), open: Vec::new() }
    }
}

impl<T> std::ops::Index<List<T>> for Arena<T> {
    type Output = [T];

    fn index(&self, list: List<T>) -> &[T] {
        &self.finished[list.range()]
    }
}

impl<T> std::ops::IndexMut<List<T>> for Arena<T> {
    fn index_mut(&mut self, list: List<T>) -> &mut [T] {
        &mut self.finished[list.range()]
    }
}

/// Lets a tree be indexed by its ids and lists, each of which names the field that holds its kind.
macro_rules! index_by {
    ($tree:ty { $($index:ty => $field:ident: $output:ty,)* }) => {$(
        impl std::ops::Index<$index> for $tree {
            type Output = $output;

            fn index(&self, index: $index) -> &$output {
                &self.$field[index]
            }
        }
    )*};
}

pub(crate) use index_by;
