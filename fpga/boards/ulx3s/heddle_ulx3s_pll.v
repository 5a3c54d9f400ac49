// Makes 12.5 MHz * STEPS / DIVIDER from the ULX3S's 25 MHz.
//
// The ECP5's phase detector needs at least 10 MHz, so the input is divided by 2 at most. The
// oscillator must run at 400 to 800 MHz. CLKOP only closes the loop, and CLKOS is the clock.
module heddle_ulx3s_pll #(
    parameter STEPS   = 48,  // 32 to 64.
    parameter DIVIDER = 12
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

  localparam INPUT_DIVIDER = STEPS % 2 == 0 ? 1 : 2;
  localparam MULTIPLIER = STEPS * INPUT_DIVIDER / 2;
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
      .CLKOS_DIV(DIVIDER),
      .CLKOS_CPHASE(DIVIDER - 1)
  ) u_pll (
      .CLKI(clk_25mhz), .CLKFB(feedback), .CLKOP(feedback), .CLKOS(clk), .LOCK(locked),
      .RST(1'b0), .STDBY(1'b0), .PLLWAKESYNC(1'b0), .ENCLKOP(1'b0), .ENCLKOS(1'b0),
      .PHASESEL0(1'b0), .PHASESEL1(1'b0), .PHASEDIR(1'b1), .PHASESTEP(1'b1), .PHASELOADREG(1'b1));
endmodule
