//! ffmpeg's names for sets of loudspeakers.

/// In the order of the bits of a WAV's channel mask.
const SPEAKERS: [&str; 18] = [
    "FL", "FR", "FC", "LFE", "BL", "BR", "FLC", "FRC", "BC", "SL", "SR", "TC", "TFL", "TFC", "TFR",
    "TBL", "TBC", "TBR",
];

/// The channel mask of a layout of three channels or more, as `ffmpeg -layouts` lists them.
pub(super) fn mask(layout: &str) -> Option<u32> {
    Some(match layout {
        "2.1" => 0xB,
        "3.0" => 0x7,
        "3.0(back)" => 0x103,
        "3.1" => 0xF,
        "4.0" => 0x107,
        "quad" => 0x33,
        "quad(side)" => 0x603,
        "4.1" => 0x10F,
        "5.0" => 0x37,
        "5.0(side)" => 0x607,
        "5.1" => 0x3F,
        "5.1(side)" => 0x60F,
        "6.0" => 0x707,
        "hexagonal" => 0x137,
        "6.1" => 0x70F,
        "6.1(back)" => 0x13F,
        "7.0" => 0x637,
        "7.1" => 0x63F,
        "7.1(wide)" => 0xFF,
        "7.1(wide-side)" => 0x6CF,
        "octagonal" => 0x737,
        // Any other is spelt out, as in `3 channels (FL+FR+TC)`.
        _ => {
            let names = layout.split_once(" (")?.1.strip_suffix(')')?.split('+');
            let bits: Option<Vec<_>> = names
                .map(|name| SPEAKERS.iter().position(|known| *known == name))
                .collect();
            // A mask cannot state another order than its own.
            bits.filter(|bits| bits.is_sorted_by(|a, b| a < b))?
                .iter()
                .map(|bit| 1 << bit)
                .sum()
        }
    })
}
