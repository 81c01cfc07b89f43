//! Colours, type and the style of egui's own widgets.

use std::sync::Arc;

use egui::epaint::text::VariationCoords;
use egui::{
    Color32, Context, FontData, FontDefinitions, FontFamily, FontId, FontTweak, Margin, Shadow,
    Stroke, TextStyle, Theme, Visuals, vec2,
};

pub const BACKDROP: Color32 = Color32::from_rgb(13, 15, 20);
pub const CARD: Color32 = Color32::from_rgb(25, 28, 36);
/// Behind waveforms and text fields.
pub const WELL: Color32 = Color32::from_rgb(16, 18, 24);
pub const CONTROL: Color32 = Color32::from_rgb(41, 46, 58);
pub const CONTROL_HOVERED: Color32 = Color32::from_rgb(55, 62, 78);
pub const LINE: Color32 = Color32::from_rgb(38, 42, 53);
pub const TEXT: Color32 = Color32::from_rgb(228, 232, 240);
pub const TEXT_DIM: Color32 = Color32::from_rgb(148, 157, 175);
pub const ACCENT: Color32 = Color32::from_rgb(104, 168, 255);
/// Behind whatever is chosen.
pub const CHOSEN: Color32 = Color32::from_rgb(40, 68, 112);
pub const WAVE: Color32 = Color32::from_rgb(84, 104, 140);
pub const WAVE_BRIGHT: Color32 = Color32::from_rgb(150, 172, 210);
pub const GOOD: Color32 = Color32::from_rgb(62, 220, 176);
pub const WARNING: Color32 = Color32::from_rgb(250, 190, 70);
pub const UNTOUCHED: Color32 = Color32::from_rgb(214, 130, 255);
pub const BAD: Color32 = Color32::from_rgb(255, 92, 108);

/// The corner radius of controls, in points. Cards have twice as much.
pub const RADIUS: u8 = 4;
/// The space between cards, in points.
pub const GUTTER: f32 = 8.0;
/// The height of a button or menu, in points.
pub const CONTROL_HEIGHT: f32 = 24.0;

pub const BODY: FontId = FontId::proportional(12.5);
pub const SMALL: FontId = FontId::proportional(11.0);

const REGULAR: &str = "Inter Regular";
const SEMIBOLD: &str = "Inter Semibold";

/// The face for titles and figures.
pub fn strong(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name(SEMIBOLD.into()))
}

/// A thin line.
pub fn hairline(colour: Color32) -> Stroke {
    Stroke::new(1.0, colour)
}

/// Sets up a context before its first frame.
pub fn install(context: &Context) {
    context.set_fonts(fonts());
    context.set_theme(Theme::Dark);
    context.options_mut(|options| {
        // These keys belong to the host.
        options.zoom_with_keyboard = false;
        options.quit_shortcuts.clear();
    });
    context.global_style_mut(|style| {
        style.text_styles.extend([
            (TextStyle::Body, BODY),
            (TextStyle::Button, BODY),
            (TextStyle::Small, SMALL),
            (TextStyle::Heading, strong(15.0)),
        ]);
        style.interaction.selectable_labels = false;
        let spacing = &mut style.spacing;
        spacing.item_spacing = vec2(6.0, 6.0);
        spacing.button_padding = vec2(9.0, 3.0);
        spacing.interact_size = vec2(CONTROL_HEIGHT, CONTROL_HEIGHT);
        spacing.menu_margin = Margin::same(8);
        spacing.tooltip_width = 320.0;
        spacing.combo_height = 480.0;
        spacing.icon_width = 10.0;
        spacing.scroll.dormant_handle_opacity = 0.4;
        style.visuals = visuals();
    });
}

fn fonts() -> FontDefinitions {
    let mut fonts = FontDefinitions::default();
    let fallbacks = fonts.families[&FontFamily::Proportional].clone();
    for (name, weight, family) in [
        (REGULAR, 400.0, FontFamily::Proportional),
        (SEMIBOLD, 600.0, FontFamily::Name(SEMIBOLD.into())),
    ] {
        let face = FontData::from_static(ttf_inter::REGULAR).tweak(FontTweak {
            coords: VariationCoords::new([(b"wght", weight)]),
            ..FontTweak::default()
        });
        fonts.font_data.insert(name.to_owned(), Arc::new(face));
        let faces = [&[name.to_owned()][..], &fallbacks].concat();
        fonts.families.insert(family, faces);
    }
    fonts
}

fn visuals() -> Visuals {
    let shadow = Shadow {
        offset: [0, 6],
        blur: 20,
        spread: 0,
        color: Color32::from_black_alpha(130),
    };
    let mut visuals = Visuals {
        panel_fill: BACKDROP,
        window_fill: Color32::from_rgb(31, 35, 45),
        window_stroke: hairline(CONTROL_HOVERED),
        window_shadow: shadow,
        popup_shadow: shadow,
        extreme_bg_color: WELL,
        weak_text_color: Some(TEXT_DIM),
        ..Visuals::dark()
    };
    // A blinking cursor would keep the window drawing.
    visuals.text_cursor.blink = false;
    visuals.selection.bg_fill = CHOSEN;
    visuals.selection.stroke = hairline(TEXT);
    let widgets = &mut visuals.widgets;
    for (widget, fill) in [
        (&mut widgets.noninteractive, CONTROL),
        (&mut widgets.inactive, CONTROL),
        (&mut widgets.hovered, CONTROL_HOVERED),
        (&mut widgets.open, CONTROL_HOVERED),
        (&mut widgets.active, CHOSEN),
    ] {
        (widget.bg_fill, widget.weak_bg_fill) = (fill, fill);
        (widget.bg_stroke, widget.fg_stroke) = (Stroke::NONE, hairline(TEXT));
        (widget.corner_radius, widget.expansion) = (RADIUS.into(), 0.0);
    }
    widgets.noninteractive.bg_stroke = hairline(CONTROL_HOVERED);
    visuals
}
