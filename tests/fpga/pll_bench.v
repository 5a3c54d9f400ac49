// Prints a line for each clock that the PLL makes exactly, within the limits that ecppll keeps to.
module pll_bench;
  genvar mhz;
  for (mhz = 25; mhz <= 100; mhz = mhz + 1) begin : each
    heddle_ulx3s_pll #(.CLOCK_MHZ(mhz)) pll (1'b0, , );
    real compared, loop, oscillator;
    initial begin
      compared = 25.0 / pll.u_pll.CLKI_DIV;
      loop = compared * pll.u_pll.CLKFB_DIV;
      oscillator = loop * pll.u_pll.CLKOP_DIV;
      if (compared >= 3.125 && loop <= 400 && oscillator >= 400 && oscillator <= 800 &&
          pll.u_pll.CLKFB_DIV <= 80 && pll.u_pll.CLKOP_DIV <= 128 &&
          oscillator == mhz * pll.u_pll.CLKOS_DIV)
        $display("exact");
    end
  end
endmodule

module EHXPLLL (
    input CLKI, CLKFB, RST, STDBY, PLLWAKESYNC, ENCLKOP, ENCLKOS,
    input PHASESEL0, PHASESEL1, PHASEDIR, PHASESTEP, PHASELOADREG,
    output CLKOP, CLKOS, LOCK
);
  parameter CLKI_DIV = 1, CLKFB_DIV = 1, FEEDBK_PATH = "";
  parameter CLKOP_ENABLE = "", CLKOP_DIV = 1, CLKOP_CPHASE = 0;
  parameter CLKOS_ENABLE = "", CLKOS_DIV = 1, CLKOS_CPHASE = 0;
endmodule
