// For each clock that may be asked for, prints the one that the host is told of, if the PLL makes
// that within the ECP5's limits.
module pll_bench;
  genvar mhz;
  for (mhz = 25; mhz <= 100; mhz = mhz + 1) begin : each
    heddle_ulx3s #(.CLOCK_MHZ(mhz)) top (1'b0, 1'b0, 1'b0, , , );
    real compared, loop, oscillator, error;
    initial begin
      compared = 25.0 / top.u_pll.u_pll.CLKI_DIV;
      loop = compared * top.u_pll.u_pll.CLKFB_DIV;
      oscillator = loop * top.u_pll.u_pll.CLKOP_DIV;
      error = 1e6 * oscillator / top.u_pll.u_pll.CLKOS_DIV - top.u_system.CLOCK_HZ;
      if (compared >= 10 && loop <= 400 && oscillator >= 400 && oscillator <= 800 &&
          top.u_pll.u_pll.CLKFB_DIV <= 80 && top.u_pll.u_pll.CLKOP_DIV <= 128 &&
          error > -1 && error < 1)
        $display("%0d %0d", mhz, top.u_system.CLOCK_HZ);
    end
  end
endmodule

module heddle_system #(
    parameter CLOCK_HZ = 0, BAUD = 0, AXI_DATA_WIDTH = 0, RAM_BYTES = 0
) (
    input clk, rst, uart_rx,
    output uart_tx,
    output [3:0] leds
);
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
