//! Keeping a process that lives all day small. Only Linux needs to be told.

/// Hands memory that is no longer in use back to the system, where the allocator does not do so by itself.
pub fn release_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it touches only memory that is free.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Unmaps the program's code and constants. What is used again comes back from the page cache, and what served only
/// to start no longer counts as resident.
pub fn unmap_code() {
    #[cfg(target_os = "linux")]
    // SAFETY: the callback takes no data, and is given what it asks for.
    unsafe {
        libc::dl_iterate_phdr(Some(unmap_read_only_segments), std::ptr::null_mut());
    }
}

/// Stops the iteration at its first object, which is the program itself.
///
/// # Safety
/// `object` must come from `dl_iterate_phdr`.
#[cfg(target_os = "linux")]
unsafe extern "C" fn unmap_read_only_segments(
    object: *mut libc::dl_phdr_info,
    _size: usize,
    _data: *mut libc::c_void,
) -> libc::c_int {
    // SAFETY: the loader passes a valid object, with that many headers.
    let (base, headers) = unsafe {
        let object = &*object;
        (object.dlpi_addr as usize, std::slice::from_raw_parts(object.dlpi_phdr, object.dlpi_phnum.into()))
    };
    // SAFETY: it only reads a setting.
    let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    for header in headers.iter().filter(|header| header.p_type == libc::PT_LOAD && header.p_flags & libc::PF_W == 0) {
        let start = base + header.p_vaddr as usize;
        // Whole pages only: one at either end may also hold data that has been written to.
        let (first, end) = (start.next_multiple_of(page), (start + header.p_filesz as usize) / page * page);
        // SAFETY: these pages were never written to, so the file gives the same bytes back.
        unsafe { libc::madvise(first as *mut libc::c_void, end.saturating_sub(first), libc::MADV_DONTNEED) };
    }
    1
}
