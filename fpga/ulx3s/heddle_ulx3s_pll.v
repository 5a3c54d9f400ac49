// Makes exactly CLOCK_MHZ, any integer from 25 to 100, from the ULX3S's 25 MHz.
//
// The ECP5's oscillator must run at 400 to 800 MHz, and here does so at a multiple of 5 MHz.
// CLKOP only closes the loop, which leaves CLKOS free to divide by 5, 10 or 20.
module heddle_ulx3s_pll #(
    parameter CLOCK_MHZ = 50
) (
    input  wire clk_25mhz,
    output wire clk,
    output wire locked
);
  function integer least_factor(input integer n);
    integer d;
    begin
      least_factor = n;
      for (d = n; d >= 2; d = d - 1) if (n % d == 0) least_factor = d;
    end
  endfunction

  localparam INPUT_DIVIDER = CLOCK_MHZ % 25 == 0 ? 1 : 5;
  localparam OUTPUT_DIVIDER = CLOCK_MHZ <= 40 ? 20 : CLOCK_MHZ <= 80 ? 10 : 5;
  localparam MULTIPLIER = CLOCK_MHZ * OUTPUT_DIVIDER * INPUT_DIVIDER / 25;
  localparam LOOP_DIVIDER = least_factor(MULTIPLIER);

  wire feedback;

  // The attributes set the loop filter as Project Trellis's ecppll does.
  (* ICP_CURRENT = "12", LPF_RESISTOR = "8", MFG_ENABLE_FILTEROPAMP = "1", MFG_GMCREF_SEL = "2" *)
  EHXPLLL #(
      .CLKI_DIV(INPUT_DIVIDER),
      .FEEDBK_PATH("CLKOP"),
      .CLKFB_DIV(MULTIPLIER / LOOP_DIVIDER),
      .CLKOP_ENABLE("ENABLED"),
      .CLKOP_DIV(LOOP_DIVIDER),
      .CLKOP_CPHASE(LOOP_DIVIDER - 1),
      .CLKOS_ENABLE("ENABLED"),
      .CLKOS_DIV(OUTPUT_DIVIDER),
      .CLKOS_CPHASE(OUTPUT_DIVIDER - 1)
  ) u_pll (
      .CLKI(clk_25mhz), .CLKFB(feedback), .CLKOP(feedback), .CLKOS(clk), .LOCK(locked),
      .RST(1'b0), .STDBY(1'b0), .PLLWAKESYNC(1'b0), .ENCLKOP(1'b0), .ENCLKOS(1'b0),
      .PHASESEL0(1'b0), .PHASESEL1(1'b0), .PHASEDIR(1'b1), .PHASESTEP(1'b1), .PHASELOADREG(1'b1));
endmodule
