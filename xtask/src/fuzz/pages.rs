//! Memory straight from the kernel.

use std::ops::Range;

pub const PAGE: usize = 4096;

/// Zeroed memory of whole pages.
pub struct Pages {
    start: *mut u8,
    length: usize,
}

impl Pages {
    /// `sharing` is `MAP_PRIVATE`, or `MAP_SHARED` for memory that a forked process writes for its parent.
    pub fn new(length: usize, sharing: libc::c_int) -> Pages {
        let (length, access) = (length.next_multiple_of(PAGE), libc::PROT_READ | libc::PROT_WRITE);
        // SAFETY: a new anonymous mapping disturbs nothing.
        let start = unsafe { libc::mmap(std::ptr::null_mut(), length, access, sharing | libc::MAP_ANONYMOUS, -1, 0) };
        assert!(start != libc::MAP_FAILED, "cannot map memory: {}", std::io::Error::last_os_error());
        Pages { start: start.cast(), length }
    }

    pub fn address(&self, offset: usize) -> *mut u8 {
        self.start.wrapping_add(offset)
    }

    /// Touching a protected page ends the process.
    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the mapping is this value's own, and lasts as long as it does.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.length) }
    }

    pub fn protect(&mut self, range: Range<usize>, access: libc::c_int) {
        let pages = &mut self.bytes()[range];
        // SAFETY: the pages are within the mapping.
        let status = unsafe { libc::mprotect(pages.as_mut_ptr().cast(), pages.len(), access) };
        assert!(status == 0, "cannot protect memory: {}", std::io::Error::last_os_error());
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: nothing borrows the mapping any longer.
        unsafe { libc::munmap(self.start.cast(), self.length) };
    }
}

/// Lends out a buffer that touches a guard page on one side, and has a band of known bytes on the other.
#[derive(Default)]
pub struct Guarded {
    pages: Option<Pages>,
    lent: Range<usize>,
    band: Range<usize>,
}

const BAND: usize = 128;
const FILLER: u8 = 0xC3;

impl Guarded {
    /// The offsets between the guard pages, once there is room there for this length.
    fn room(&mut self, length: usize) -> Range<usize> {
        let needed = length + BAND + 2 * PAGE;
        let pages = self.pages.take().filter(|pages| pages.length >= needed).unwrap_or_else(|| {
            let mut pages = Pages::new(2 * needed, libc::MAP_PRIVATE);
            pages.protect(0..PAGE, libc::PROT_NONE);
            pages.protect(pages.length - PAGE..pages.length, libc::PROT_NONE);
            pages
        });
        PAGE..self.pages.insert(pages).length - PAGE
    }

    fn lend(&mut self, lent: Range<usize>, band: Range<usize>) -> &mut [u8] {
        (self.lent, self.band) = (lent.clone(), band.clone());
        let bytes = self.pages.as_mut().expect("room has been made").bytes();
        bytes[lent.start.min(band.start)..lent.end.max(band.end)].fill(FILLER);
        &mut bytes[lent]
    }

    pub fn at_end(&mut self, length: usize) -> &mut [u8] {
        let start = self.room(length).end - length;
        self.lend(start..start + length, start - BAND..start)
    }

    pub fn at_start(&mut self, length: usize) -> &mut [u8] {
        let end = self.room(length).start + length;
        self.lend(end - length..end, end..end + BAND)
    }

    /// The buffer, unless something has written beside it.
    pub fn lent(&mut self) -> Option<&[u8]> {
        let bytes = self.pages.as_mut()?.bytes();
        bytes[self.band.clone()].iter().all(|&byte| byte == FILLER).then(|| &bytes[self.lent.clone()])
    }
}
