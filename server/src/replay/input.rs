//! A log's lines, from a file or standard input, gzipped or not.

use std::{
    borrow::Cow,
    fs::File,
    io::{self, BufRead, BufReader, Read},
    path::Path,
};

use encoding_rs_io::DecodeReaderBytesBuilder;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// The rest of a longer line is dropped. What replay needs of it comes first.
const MAX_LINE: u64 = 64 * 1024;
const GZIP: &[u8] = &[0x1f, 0x8b];

pub struct Lines {
    reader: BufReader<Box<dyn Read>>,
    line: Vec<u8>,
    number: u64,
}

impl Lines {
    /// Shows its progress on standard error, if that is a terminal.
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        let (source, size): (Box<dyn Read>, _) = if path == Path::new("-") {
            (Box::new(io::stdin().lock()), None)
        } else {
            let file = File::open(path)?;
            let size = Some(file.metadata()?.len()).filter(|size| *size > 0);
            (Box::new(file), size)
        };
        let (bar, template) = match size {
            Some(size) => {
                (ProgressBar::new(size), "{wide_bar} {bytes} of {total_bytes}, {eta} left")
            }
            None => (ProgressBar::no_length(), "{spinner} {bytes} read"),
        };
        let bar = bar
            .with_style(ProgressStyle::with_template(template)?)
            .with_finish(ProgressFinish::AndClear);

        let mut source = BufReader::with_capacity(1 << 16, bar.wrap_read(source));
        let bytes: Box<dyn Read> = match source.fill_buf()?.starts_with(GZIP) {
            true => Box::new(flate2::bufread::MultiGzDecoder::new(source)),
            false => Box::new(source),
        };
        Ok(Self {
            reader: BufReader::with_capacity(1 << 16, Box::new(as_text(bytes))),
            line: Vec::new(),
            number: 0,
        })
    }

    /// The next line that is not blank, and its number.
    pub fn next(&mut self) -> io::Result<Option<(u64, Cow<'_, str>)>> {
        loop {
            self.line.clear();
            if self.reader.by_ref().take(MAX_LINE).read_until(b'\n', &mut self.line)? == 0 {
                return Ok(None);
            }
            if !self.line.ends_with(b"\n") {
                self.reader.skip_until(b'\n')?;
            }
            self.number += 1;
            if !self.line.trim_ascii().is_empty() {
                return Ok(Some((self.number, String::from_utf8_lossy(&self.line))));
            }
        }
    }
}

/// UTF-8, or what a byte-order mark says.
pub fn as_text(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}
