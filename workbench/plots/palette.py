"""The pictures' colours."""

# From Okabe and Ito's palette, which stays distinct under colour blindness.
BLUE, SKY, VERMILION, PURPLE, ORANGE, GREEN = "#0072B2", "#56B4E9", "#D55E00", "#CC79A7", "#E69F00", "#009E73"
INK, GREY, PALE, PALE_BLUE, PALE_RED = "#1f2933", "#66727f", "#e4e8ec", "#cfe6f5", "#fbdcc4"
